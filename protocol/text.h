#pragma once

// Letter case as the protocol has it: ASCII only, whatever the locale.

#include <algorithm>
#include <string>
#include <string_view>

namespace ridge {

constexpr char ToLower(char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }
constexpr char ToUpper(char c) { return c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c; }

constexpr bool EqualsIgnoreCase(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return ToLower(x) == ToLower(y); });
}

inline std::string Lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = ToLower(c);
  return result;
}

inline std::string Uppercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = ToUpper(c);
  return result;
}

}  // namespace ridge
