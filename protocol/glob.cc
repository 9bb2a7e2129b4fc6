#include "protocol/glob.h"

#include <algorithm>
#include <cstdint>

namespace ridge {
namespace {

uint8_t TakeByte(std::string_view& pattern) {
  const uint8_t byte = pattern.front();
  pattern.remove_prefix(1);
  return byte;
}

bool Skip(std::string_view& pattern, char byte) {
  if (!pattern.starts_with(byte)) return false;
  pattern.remove_prefix(1);
  return true;
}

// A backslash that ends the pattern stands for itself.
bool SkipEscape(std::string_view& pattern) { return pattern.size() > 1 && Skip(pattern, '\\'); }

// Consumes a class from after its '['. The end of the pattern closes it too.
bool MatchClass(std::string_view& pattern, uint8_t byte) {
  const bool negated = Skip(pattern, '^');
  bool found = false;
  while (!pattern.empty() && !Skip(pattern, ']')) {
    const bool escaped = SkipEscape(pattern);
    const uint8_t from = TakeByte(pattern);
    const uint8_t to =
        !escaped && pattern.size() > 1 && Skip(pattern, '-') ? TakeByte(pattern) : from;
    found |= std::min(from, to) <= byte && byte <= std::max(from, to);
  }
  return found != negated;
}

// Consumes an element that stands for one byte.
bool MatchOne(std::string_view& pattern, uint8_t byte) {
  if (Skip(pattern, '?')) return true;
  if (Skip(pattern, '[')) return MatchClass(pattern, byte);
  SkipEscape(pattern);
  return TakeByte(pattern) == byte;
}

}  // namespace

bool GlobMatch(std::string_view pattern, std::string_view text) {
  // In Redis a longer run of stars does not match the empty key.
  if (text.empty()) return pattern.empty() || pattern == "*";
  // Only the latest star is ever retried: it can absorb whatever an earlier one could.
  std::string_view after_star;
  size_t star_end = 0;
  for (size_t at = 0; at < text.size();) {
    if (Skip(pattern, '*')) {
      if (pattern.empty()) return true;
      after_star = pattern;
      star_end = at;
    } else if (!pattern.empty() && MatchOne(pattern, text[at])) {
      ++at;
    } else if (after_star.empty()) {
      return false;
    } else {
      pattern = after_star;
      at = ++star_end;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace ridge
