#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/command_table.h"
#include "protocol/limits.h"

namespace ridge {

// Splits a client's bytes into commands: RESP arrays of bulk strings, or inline lines. It allocates
// only for bytes that have arrived, and reads each byte O(1) times however they are chopped up.
class RequestParser {
 public:
  enum class Outcome { kCommand, kNeedMore, kTooLarge, kError };

  // What each word adds to a command's size, for the lists that are made of them on its way.
  static constexpr size_t kWordBytes = 32;

  // An array larger than `max_bytes` gives kTooLarge once, as soon as its lengths show it. That
  // takes no bytes: it is then discarded as by Discard.
  explicit RequestParser(size_t max_bytes = SIZE_MAX) { Limit(max_bytes); }
  // Does nothing in the middle of a command.
  void Limit(size_t max_bytes) {
    if (resuming_) return;
    max_bytes_ = max_bytes;
    max_words_ = std::min(kMaxArguments, max_bytes / kWordBytes);
  }
  size_t max_bytes() const { return max_bytes_; }

  // Parses the command at the start of `input`. After kNeedMore, the next `input` starts with the
  // same bytes, though they may have moved. After kError the connection is beyond repair.
  Outcome Parse(std::string_view input);
  // After kNeedMore for an array: its bytes, as they come, read as commands with no words.
  void Discard() {
    progress_.discarding = true;
    wanted_ = 0;
  }
  // Gives back the memory for words, if it is more than `keep_bytes`.
  void Trim(size_t keep_bytes) {
    if (scratch_bytes() <= keep_bytes) return;
    args_ = std::vector<std::string_view>();
    std::string().swap(unquoted_);
  }

  // After kCommand: its words, valid until the next Parse while `input` lives. An empty line or
  // array has none.
  Args args() const { return args_; }
  // After kCommand: the bytes it took.
  size_t consumed() const { return consumed_; }
  // After kNeedMore: the least input that could complete the command. Otherwise 0.
  size_t wanted() const { return wanted_; }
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
    size_t words = 0;
    bool discarding = false;
  };

  bool TakeWholeArray(std::string_view input);
  Outcome ParseInSteps(std::string_view input);
  Outcome CheckArray(std::string_view input);
  bool IsTooLarge(size_t bytes) const {
    return !progress_.discarding && bytes + progress_.words * kWordBytes > max_bytes_;
  }
  Outcome DiscardChecked(std::string_view input);
  Outcome ParseInline(std::string_view input);
  // These give kCommand when their part is complete.
  Outcome FindLine(std::string_view input, char end, std::string_view too_long,
                   std::string_view& line);
  Outcome TakeHeader(std::string_view input, char kind, std::string_view too_long,
                     std::string_view& line);
  Outcome Fail(std::string_view reason);

  size_t max_bytes_ = 0;
  size_t max_words_ = 0;
  bool resuming_ = false;
  size_t wanted_ = 0;
  Progress progress_;
  std::string unquoted_;  // The bytes of an inline command's words.
  std::vector<std::string_view> args_;
  size_t consumed_ = 0;
  std::string error_;
};

}  // namespace ridge
