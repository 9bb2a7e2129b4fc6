#include "protocol/numbers.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/logging.h"

namespace ridge {
namespace {

// Redis' bound on a float's text. The largest long double fits when written out in full.
constexpr size_t kFloatBytes = size_t{5} << 10;
constexpr int kDecimals = 17;

std::optional<double> ReadDouble(std::string_view text, bool may_overflow) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || std::isnan(value)) return std::nullopt;
  if (error == std::errc()) return value;
  if (error != std::errc::result_out_of_range || !may_overflow) return std::nullopt;
  return std::strtod(std::string(text).c_str(), nullptr);
}

}  // namespace

std::optional<long double> ParseLongDouble(std::string_view text) {
  if (text.empty() || text.size() >= kFloatBytes) return std::nullopt;
  if (std::isspace(static_cast<unsigned char>(text[0])) != 0) return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const long double value = std::strtold(terminated.c_str(), &end);
  if (end != terminated.c_str() + terminated.size() || std::isnan(value)) return std::nullopt;
  if (errno == ERANGE && (value == 0 || std::isinf(value))) return std::nullopt;
  return value;
}

std::optional<double> ParseDouble(std::string_view text) {
  return ReadDouble(text, /*may_overflow=*/false);
}

std::optional<double> ParseDoubleBound(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  return text.empty() ? 0 : ReadDouble(text, /*may_overflow=*/true);
}

std::optional<double> ParseSortWeight(std::string_view text) {
  return ParseDouble(text.substr(0, text.find('\0')));
}

std::optional<uint64_t> ParseCursor(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  uint64_t cursor = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), cursor);
  return error == std::errc() && end == text.end() ? std::optional(cursor) : std::nullopt;
}

void DoubleText::Format(double value) {
  char* const start = text_.data();
  char* const limit = start + text_.size();
  size_ = std::to_chars(start, limit, value, std::chars_format::scientific).ptr - start;
  const size_t mark = view().find('e');
  if (mark == std::string_view::npos) return;
  int exponent = 0;
  std::from_chars(start + mark + (start[mark + 1] == '+' ? 2 : 1), start + size_, exponent);
  const int digits = std::count_if(start, start + mark, [](char c) { return c >= '0'; });
  const int zeros = exponent + 1 - digits;  // After the digits; if negative, decimals.
  if (zeros >= 0 && zeros < 8) {
    char* end = std::remove(start, start + mark, '.');
    size_ = std::fill_n(end, zeros, '0') - start;
  } else if (zeros < 0 && (zeros > -7 || std::abs(exponent) < 4)) {
    size_ = std::to_chars(start, limit, value, std::chars_format::fixed).ptr - start;
  } else {
    size_ = std::to_chars(start + mark + 2, limit, std::abs(exponent)).ptr - start;
  }
}

std::string FormatLongDouble(long double value) {
  std::array<char, kFloatBytes> room;
  const auto [end, error] = std::to_chars(room.data(), room.data() + room.size(), value,
                                          std::chars_format::fixed, kDecimals);
  RIDGE_CHECK(error == std::errc());
  std::string_view text(room.data(), end);
  text = text.substr(0, text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.remove_suffix(1);
  return std::string(text == "-0" ? "0" : text);
}

}  // namespace ridge
