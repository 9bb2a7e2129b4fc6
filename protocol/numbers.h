#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace ridge {

// The longest integer: "-9223372036854775808".
inline constexpr size_t kMaxIntegerBytes = 20;

// Accepts only the way an integer is printed: no '+', space, leading zero or "-0".
inline std::optional<int64_t> ParseInteger(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  // Nineteen digits cannot overflow the unsigned sum.
  if (text.empty() || text.size() >= kMaxIntegerBytes) return std::nullopt;
  if (text[0] == '0' && (negative || text.size() > 1)) return std::nullopt;
  uint64_t magnitude = 0;
  for (const char c : text) {
    const unsigned digit = c - '0';
    if (digit > 9) return std::nullopt;
    magnitude = magnitude * 10 + digit;
  }
  if (magnitude > uint64_t{std::numeric_limits<int64_t>::max()} + negative) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
}

inline std::optional<int64_t> CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return std::nullopt;
  return sum;
}

inline std::optional<int64_t> CheckedMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return std::nullopt;
  return product;
}

// Accepts what strtold does, hexadecimal and "inf" included, but no NaN, no space and nothing that
// overflows or rounds to zero.
std::optional<long double> ParseLongDouble(std::string_view text);

// Accepts decimal forms and "inf", but no NaN, no space and nothing that overflows or rounds to
// zero.
std::optional<double> ParseDouble(std::string_view text);
// Redis reads these two only up to a NUL. The end of a range may also be empty, or overflow.
std::optional<double> ParseDoubleBound(std::string_view text);
std::optional<double> ParseSortWeight(std::string_view text);

std::optional<uint64_t> ParseCursor(std::string_view text);

// The shortest text that reads back as the same double, laid out as Redis does.
class DoubleText {
 public:
  explicit DoubleText(double value) {
    constexpr double kLargestWhole = 0x1p62;
    const int64_t whole = std::abs(value) <= kLargestWhole ? static_cast<int64_t>(value) : 0;
    if (whole != 0 && static_cast<double>(whole) == value) {
      size_ = std::to_chars(text_.data(), text_.data() + text_.size(), whole).ptr - text_.data();
    } else {
      Format(value);
    }
  }
  std::string_view view() const { return {text_.data(), size_}; }

 private:
  [[gnu::noinline]] void Format(double value);

  std::array<char, 32> text_;
  size_t size_ = 0;
};

// A finite value with up to 17 decimals, and no exponent or trailing zero.
std::string FormatLongDouble(long double value);

}  // namespace ridge
