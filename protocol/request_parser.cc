#include "protocol/request_parser.h"

#include <fmt/core.h>

#include <optional>

#include "base/coding.h"
#include "base/logging.h"
#include "protocol/inline_words.h"
#include "protocol/numbers.h"

namespace ridge {
namespace {

constexpr size_t kShortestHeaderBytes = 4;  // "$0\r\n"
constexpr size_t kShortestBulkBytes = kShortestHeaderBytes + 2;
constexpr std::string_view kBadLineEnd = "invalid CRLF in request";

bool IsLineEnd(const char* at) { return LoadFixed<uint16_t>(at) == ('\r' | '\n' << 8); }

// Moves `at` past a whole, well-formed line such as "$12\r\n", or returns false.
[[gnu::always_inline]] inline bool TakeLength(const char*& at, const char* end, char kind,
                                              size_t limit, size_t& length) {
  if (static_cast<size_t>(end - at) < kShortestHeaderBytes || *at != kind) return false;
  length = static_cast<unsigned>(at[1] - '0');
  if (length > 9) return false;
  for (at += 2; !IsLineEnd(at); ++at) {
    const unsigned digit = *at - '0';
    if (digit > 9 || length == 0 || end - at < 3) return false;
    length = length * 10 + digit;
    if (length > limit) return false;
  }
  at += 2;
  return true;
}

}  // namespace

RequestParser::Outcome RequestParser::Parse(std::string_view input) {
  if (!resuming_ && TakeWholeArray(input)) [[likely]] {
    return Outcome::kCommand;
  }
  return ParseInSteps(input);
}

// Accepts exactly the complete, well-formed arrays that are neither empty nor too large, and leaves
// it to the slower steps to say what is the matter with anything else.
bool RequestParser::TakeWholeArray(std::string_view input) {
  const char* at = input.data();
  const char* const end = at + input.size();
  size_t count = 0;
  if (!TakeLength(at, end, '*', max_words_, count)) return false;
  if (count == 0 || count * kShortestBulkBytes > static_cast<size_t>(end - at)) return false;
  args_.resize(count);
  for (std::string_view& word : args_) {
    size_t size = 0;
    if (!TakeLength(at, end, '$', kMaxValueBytes, size)) return false;
    if (static_cast<size_t>(end - at) < size + 2 || !IsLineEnd(at + size)) return false;
    word = {at, size};
    at += size + 2;
  }
  consumed_ = at - input.data();
  return consumed_ + count * kWordBytes <= max_bytes_;
}

[[gnu::noinline]] RequestParser::Outcome RequestParser::ParseInSteps(std::string_view input) {
  if (input.empty()) return Outcome::kNeedMore;
  const bool array = progress_.words_left > 0 || input[0] == '*';
  const Outcome outcome = array ? CheckArray(input) : ParseInline(input);
  wanted_ = 0;
  resuming_ = outcome == Outcome::kNeedMore || outcome == Outcome::kTooLarge;
  if (!resuming_) progress_ = {};
  if (outcome == Outcome::kTooLarge) Discard();
  if (outcome != Outcome::kNeedMore) return outcome;
  if (progress_.discarding && (progress_.next > 0 || progress_.body_bytes > 0))
    return DiscardChecked(input);
  wanted_ = std::max(input.size() + 1, progress_.next + (progress_.body_bytes + 1));
  return outcome;
}

// Takes all but the header line or end of line that has yet to be checked.
RequestParser::Outcome RequestParser::DiscardChecked(std::string_view input) {
  consumed_ = std::exchange(progress_.next, 0);
  if (progress_.body_bytes > 0) {
    const int64_t arrived = std::min<int64_t>(progress_.body_bytes, input.size() - consumed_);
    progress_.body_bytes -= arrived;
    consumed_ += arrived;
  }
  args_.clear();
  return Outcome::kCommand;
}

// Stores no word until the last has arrived, so an incomplete command costs no memory here.
RequestParser::Outcome RequestParser::CheckArray(std::string_view input) {
  std::string_view line;
  if (progress_.words_left == 0) {
    const Outcome header = TakeHeader(input, '*', "too big mbulk count string", line);
    if (header != Outcome::kCommand) return header;
    const std::optional<int64_t> count = ParseInteger(line.substr(1));
    if (!count || *count > int64_t{kMaxArguments}) return Fail("invalid multibulk length");
    if (*count <= 0) {
      args_.clear();
      consumed_ = progress_.next;
      return Outcome::kCommand;
    }
    progress_.words = progress_.words_left = *count;
  }
  for (; progress_.words_left > 0; --progress_.words_left) {
    if (progress_.body_bytes < 0) {
      if (IsTooLarge(progress_.next)) return Outcome::kTooLarge;
      const Outcome header = TakeHeader(input, '$', "too big bulk count string", line);
      if (header != Outcome::kCommand) return header;
      const std::optional<int64_t> size = ParseInteger(line.substr(1));
      if (!size || *size < 0 || *size > int64_t{kMaxValueBytes}) return Fail("invalid bulk length");
      progress_.body_bytes = *size;
    }
    const size_t body_end = progress_.next + progress_.body_bytes;
    if (IsTooLarge(body_end + 2)) return Outcome::kTooLarge;
    if (input.size() < body_end + 2) return Outcome::kNeedMore;
    if (!IsLineEnd(input.data() + body_end)) return Fail(kBadLineEnd);
    progress_.next = body_end + 2;
    progress_.body_bytes = -1;
  }
  if (progress_.discarding) return DiscardChecked(input);
  RIDGE_CHECK(TakeWholeArray(input));
  return Outcome::kCommand;
}

RequestParser::Outcome RequestParser::ParseInline(std::string_view input) {
  std::string_view line;
  const Outcome found = FindLine(input, '\n', "too big inline request", line);
  if (found != Outcome::kCommand) return found;
  if (!SplitInlineWords(line, unquoted_, args_)) return Fail("unbalanced quotes in request");
  consumed_ = line.size() + 1;
  return Outcome::kCommand;
}

RequestParser::Outcome RequestParser::FindLine(std::string_view input, char end,
                                               std::string_view too_long, std::string_view& line) {
  line = input.substr(progress_.next, kMaxInlineBytes + 1);
  const size_t size = line.find(end, progress_.searched);
  if (size == std::string_view::npos) {
    progress_.searched = line.size();
    return line.size() > kMaxInlineBytes ? Fail(too_long) : Outcome::kNeedMore;
  }
  line = line.substr(0, size);
  return Outcome::kCommand;
}

RequestParser::Outcome RequestParser::TakeHeader(std::string_view input, char kind,
                                                 std::string_view too_long,
                                                 std::string_view& line) {
  const Outcome found = FindLine(input, '\r', too_long, line);
  if (found != Outcome::kCommand) return found;
  const size_t line_end = progress_.next + line.size();
  if (input.size() < line_end + 2) return Outcome::kNeedMore;
  const char given = input[progress_.next];
  if (given != kind) return Fail(fmt::format("expected '{}', got '{}'", kind, given));
  if (!IsLineEnd(input.data() + line_end)) return Fail(kBadLineEnd);
  progress_.next = line_end + 2;
  progress_.searched = 0;
  return Outcome::kCommand;
}

RequestParser::Outcome RequestParser::Fail(std::string_view reason) {
  error_ = fmt::format("ERR Protocol error: {}", reason);
  return Outcome::kError;
}

}  // namespace ridge
