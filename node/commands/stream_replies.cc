#include "node/commands/stream_replies.h"

#include <array>
#include <charconv>

#include "protocol/numbers.h"

namespace ridge {

void ReplyWithStreamId(Call& call, StreamId id) {
  std::array<char, 2 * kMaxIntegerBytes + 1> text;
  char* at = std::to_chars(text.data(), text.data() + kMaxIntegerBytes, id.ms).ptr;
  *at++ = '-';
  call.reply().Bulk({text.data(), std::to_chars(at, at + kMaxIntegerBytes, id.sequence).ptr});
}

bool ReplyWithStreamEntry(Call& call, StreamId id, const TreeItem& entry) {
  call.reply().Array(2);
  ReplyWithStreamId(call, id);
  StreamFields fields(entry.value());
  call.reply().Array(fields.size());
  while (!fields.done()) {
    if (!call.Bulk(fields.Next())) return false;
  }
  return true;
}

uint64_t ReplyWithStreamRange(Call& call, StreamTree& stream, StreamRange range, Order order,
                              uint64_t most) {
  StreamReplyArray entries(call, most);
  stream.ForEach(range, order, [&](StreamId id, const TreeItem& entry) {
    return ReplyWithStreamEntry(call, id, entry) && entries.Added();
  });
  return entries.Close();
}

}  // namespace ridge
