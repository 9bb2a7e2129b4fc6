#pragma once

#include <cstdint>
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
  // same bytes, though they may have moved. After kError the connection is beyond repair. A call
  // with empty input gives back the memory that a large command needed.
  Outcome Parse(std::string_view input);

  // After kCommand: its words, valid until the next Parse while `input` lives. An empty line or
  // array has none.
  Args args() const { return args_; }
  // After kCommand: the bytes it took.
  size_t consumed() const { return consumed_; }
  // After kError: the text of the error reply, such as "ERR Protocol error: invalid bulk length".
  const std::string& error() const { return error_; }
  // The memory that it holds for words.
  size_t scratch_bytes() const {
    return args_.capacity() * sizeof(std::string_view) + unquoted_.capacity();
  }

 private:
  // How far an incomplete command has been checked. Offsets, since the input may move.
  struct Progress {
    size_t next = 0;          // The start of the header line or bulk body that is due.
    size_t searched = 0;      // Bytes after `next` that hold no end of line.
    size_t words_left = 0;    // 0 until the array's header is read.
    int64_t body_bytes = -1;  // Negative while a header is due.
  };

  bool TakeWholeArray(std::string_view input);
  Outcome ParseInSteps(std::string_view input);
  Outcome CheckArray(std::string_view input);
  Outcome ParseInline(std::string_view input);
  // These give kCommand when their part is complete.
  Outcome FindLine(std::string_view input, char end, std::string_view too_long,
                   std::string_view& line);
  Outcome TakeHeader(std::string_view input, char kind, std::string_view too_long,
                     std::string_view& line);
  Outcome Fail(std::string_view reason);

  bool resuming_ = false;
  Progress progress_;
  std::string unquoted_;  // The bytes of an inline command's words.
  std::vector<std::string_view> args_;
  size_t consumed_ = 0;
  std::string error_;
};

}  // namespace ridge
