#pragma once

// The words that stream commands share, and the errors that they lead to.

#include <optional>
#include <string>
#include <string_view>

#include "node/commands/call.h"
#include "node/types/stream_group.h"
#include "protocol/arg_reader.h"

namespace ridge {

inline constexpr std::string_view kInvalidStreamId =
    "ERR Invalid stream ID specified as stream command argument";

// Whether `word` is the one character, such as '*' or '$'. Like an ID, it ends at a NUL.
inline bool IsStreamSign(std::string_view word, char sign) {
  return word.starts_with(sign) && (word.size() == 1 || word[1] == '\0');
}

// "5-1", or "5", which has the sequence `omitted`.
std::optional<StreamId> ParseStreamId(std::string_view word, uint64_t omitted = 0);
// The same, or "-" or "+".
std::optional<StreamId> ParseStreamBound(std::string_view word, uint64_t omitted = 0);
// The 5 of "5-*".
std::optional<uint64_t> ParseStreamTime(std::string_view word);

StreamId ReadStreamId(ArgReader& reader);
// The ends of a range, which "(" leaves out. An error goes to `reader`.
StreamId StreamRangeStart(std::string_view word, ArgReader& reader);
StreamId StreamRangeEnd(std::string_view word, ArgReader& reader);

// For XDEL and XACK: answers with how many IDs `erase` took, or with an error before it gets any.
void EraseStreamIds(Call& call, Args words, absl::FunctionRef<bool(StreamId)> erase);

// Each gives nothing after answering NOGROUP. The first is for XGROUP and XINFO, where the stream
// exists and the words have fixed places.
std::optional<StreamGroup> RequireGroupOfSubcommand(Call& call, StreamTree& stream);
std::optional<StreamGroup> RequireStreamGroup(Call& call, StreamTree& stream, std::string_view key,
                                              std::string_view name, std::string_view where = "");

std::string BadStreamSubcommand(const Call& call);

}  // namespace ridge
