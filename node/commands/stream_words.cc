#include "node/commands/stream_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "protocol/errors.h"
#include "protocol/numbers.h"
#include "protocol/text.h"

namespace ridge {
namespace {

// Empty if it is too long for an ID.
std::string_view StreamIdText(std::string_view word) {
  constexpr size_t kMaxIdBytes = 127;
  return word.size() > kMaxIdBytes ? "" : word.substr(0, word.find('\0'));
}

// What strtoull accepts, but for a plainly written negative number.
std::optional<uint64_t> ParseStreamNumber(std::string_view text) {
  if (const std::optional<int64_t> plain = ParseInteger(text)) {
    return *plain < 0 ? std::nullopt : std::optional<uint64_t>(*plain);
  }
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\n\v\f\r")));
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return negative ? 0 - number : number;
}

StreamId StreamRangeEdge(std::string_view word, bool is_start, ArgReader& reader) {
  const uint64_t omitted = is_start ? 0 : UINT64_MAX;
  const bool left_out = word.starts_with('(');
  const std::optional<StreamId> id =
      left_out ? ParseStreamId(word.substr(1), omitted) : ParseStreamBound(word, omitted);
  if (!id) reader.Fail(kInvalidStreamId);
  if (!id || !left_out) return id.value_or(kZeroStreamId);
  if (*id == (is_start ? kMaxStreamId : kZeroStreamId)) {
    reader.Fail(is_start ? "ERR invalid start ID for the interval"
                         : "ERR invalid end ID for the interval");
  }
  return is_start ? id->Next() : id->Previous();
}

}  // namespace

std::optional<StreamId> ParseStreamId(std::string_view word, uint64_t omitted) {
  const std::string_view text = StreamIdText(word);
  const size_t dash = text.find('-');
  const std::optional<uint64_t> ms = ParseStreamNumber(text.substr(0, dash));
  const std::optional<uint64_t> sequence =
      dash == std::string_view::npos ? omitted : ParseStreamNumber(text.substr(dash + 1));
  return ms && sequence ? std::optional(StreamId{*ms, *sequence}) : std::nullopt;
}

std::optional<StreamId> ParseStreamBound(std::string_view word, uint64_t omitted) {
  const std::string_view text = StreamIdText(word);
  if (text == "-") return kZeroStreamId;
  return text == "+" ? kMaxStreamId : ParseStreamId(text, omitted);
}

std::optional<uint64_t> ParseStreamTime(std::string_view word) {
  const std::string_view text = StreamIdText(word);
  const size_t dash = text.find('-');
  if (dash == std::string_view::npos || text.substr(dash) != "-*") return std::nullopt;
  return ParseStreamNumber(text.substr(0, dash));
}

StreamId ReadStreamId(ArgReader& reader) {
  const std::optional<StreamId> id = ParseStreamId(reader.Word());
  if (!id) reader.Fail(kInvalidStreamId);
  return id.value_or(kZeroStreamId);
}

StreamId StreamRangeStart(std::string_view word, ArgReader& reader) {
  return StreamRangeEdge(word, /*is_start=*/true, reader);
}

StreamId StreamRangeEnd(std::string_view word, ArgReader& reader) {
  return StreamRangeEdge(word, /*is_start=*/false, reader);
}

void EraseStreamIds(Call& call, Args words, absl::FunctionRef<bool(StreamId)> erase) {
  for (const std::string_view word : words) {
    if (!ParseStreamId(word)) return call.Fail(kInvalidStreamId);
  }
  int64_t erased = 0;
  for (const std::string_view word : words) erased += erase(*ParseStreamId(word)) ? 1 : 0;
  call.reply().Integer(erased);
}

std::optional<StreamGroup> RequireGroupOfSubcommand(Call& call, StreamTree& stream) {
  const std::string_view key = call.args()[2], name = call.args()[3];
  std::optional<StreamGroup> group = StreamGroup::Find(stream, name);
  if (!group) {
    call.Fail(fmt::format("NOGROUP No such consumer group '{}' for key name '{}'",
                          Excerpt(name, name.size()), Excerpt(key, key.size())));
  }
  return group;
}

std::optional<StreamGroup> RequireStreamGroup(Call& call, StreamTree& stream, std::string_view key,
                                              std::string_view name, std::string_view where) {
  std::optional<StreamGroup> group = StreamGroup::Find(stream, name);
  if (!group) {
    call.Fail(fmt::format("NOGROUP No such key '{}' or consumer group '{}'{}",
                          Excerpt(key, key.size()), Excerpt(name, name.size()), where));
  }
  return group;
}

std::string BadStreamSubcommand(const Call& call) {
  const std::string_view name = call.spec().name;
  return fmt::format("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
                     call.args()[1], Uppercase(name.substr(0, name.find('|'))));
}

}  // namespace ridge
