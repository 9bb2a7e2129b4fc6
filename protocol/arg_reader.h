#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "protocol/command_table.h"
#include "protocol/errors.h"
#include "protocol/limits.h"
#include "protocol/numbers.h"
#include "protocol/text.h"

namespace ridge {

// Reads a command's words from left to right. After the first error it is done, and every read
// gives zero or nothing, so a caller checks once:
//
//   while (!reader.done()) {
//     if (reader.Accept("count")) count = reader.Integer();
//     else reader.Fail(kSyntaxError);
//   }
//   if (!reader.ok()) return call.Fail(reader.error());
class ArgReader {
 public:
  // Starts at args[first], which may be the end.
  explicit ArgReader(Args args, size_t first = 1) : rest_(args.subspan(first)) {}

  bool done() const { return rest_.empty(); }
  Args rest() const { return rest_; }
  bool ok() const { return error_.empty(); }
  std::string_view error() const { return error_; }

  // `error` must outlive the reader.
  void Fail(std::string_view error) {
    if (ok()) error_ = error;
    rest_ = {};
  }

  // Takes the next word if it is `option`, in any letter case.
  bool Accept(std::string_view option) {
    if (done() || !EqualsIgnoreCase(rest_.front(), option)) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  // The same, if at least `values` words follow it.
  bool Accept(std::string_view option, size_t values) {
    return rest_.size() > values && Accept(option);
  }

  // A missing word is a syntax error.
  std::string_view Word() {
    if (done()) {
      Fail(kSyntaxError);
      return {};
    }
    const std::string_view word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  int64_t Integer(std::string_view error = kNotAnInteger) {
    const std::optional<int64_t> value = ParseInteger(Word());
    if (!value) Fail(error);
    return value.value_or(0);
  }

  // Gives `range_error` for an integer outside [least, most].
  int64_t IntegerIn(int64_t least, int64_t most, std::string_view range_error,
                    std::string_view error = kNotAnInteger) {
    const int64_t value = Integer(error);
    if (value < least || value > most) Fail(range_error);
    return value;
  }
  // `error` is for whatever else the word is.
  int64_t AtLeast(int64_t least, std::string_view error) {
    return IntegerIn(least, INT64_MAX, error, error);
  }

  int DatabaseNumber() {
    const int64_t number =
        IntegerIn(INT32_MIN, INT32_MAX,
                  "ERR value is out of range, value must between -2147483648 and 2147483647");
    if (number < 0 || number >= kDatabases) Fail("ERR DB index is out of range");
    return static_cast<int>(number);
  }

  double Double(std::string_view error = kNotAFloat) {
    const std::optional<double> value = ParseDouble(Word());
    if (!value) Fail(error);
    return value.value_or(0);
  }

  // A word left over is a syntax error.
  void ExpectEnd() {
    if (!done()) Fail(kSyntaxError);
  }

 private:
  Args rest_;
  std::string_view error_;
};

}  // namespace ridge
