#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/command_table.h"

namespace ridge {

// Splits a client's bytes into commands: RESP arrays of bulk strings, or inline lines. It allocates
// only for bytes that have arrived, and reads each byte O(1) times however they are chopped up.
class RequestParser {
 public:
  enum class Outcome { kCommand, kNeedMore, kError };

  // Parses the command at the start of `input`. After kNeedMore, the next `input` starts with the
  // same bytes, though they may have moved. After kError the connection is beyond repair.
  Outcome Parse(std::string_view input);

  // After kCommand: its words, valid until the next Parse while `input` lives. An empty line or
  // array has none.
  Args args() const { return args_; }
  // After kCommand: the bytes it took.
  size_t consumed() const { return consumed_; }
  // After kError: the text of the error reply, such as "ERR Protocol error: invalid bulk length".
  const std::string& error() const { return error_; }

 private:
  std::vector<std::string_view> args_;
  size_t consumed_ = 0;
  std::string error_;
};

}  // namespace ridge
