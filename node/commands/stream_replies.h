#pragma once

#include <cstdint>

#include "node/commands/call.h"
#include "node/types/stream_tree.h"

namespace ridge {

inline constexpr uint64_t kAllStreamEntries = UINT64_MAX;

void ReplyWithStreamId(Call& call, StreamId id);
// On false the command is refused, and should stop.
bool ReplyWithStreamEntry(Call& call, StreamId id, const TreeItem& entry);
// An array of up to `most` entries, which is not 0. Returns how many.
uint64_t ReplyWithStreamRange(Call& call, StreamTree& stream, StreamRange range, Order order,
                              uint64_t most);

// An array whose size is known once its elements are written.
class StreamReplyArray {
 public:
  explicit StreamReplyArray(Call& call, uint64_t most = kAllStreamEntries)
      : call_(call), start_(call.reply().position()), most_(most) {}

  // Follows each element, and returns whether there is room for another.
  bool Added() { return ++size_ < most_ && call_.ReplyFits(); }
  // Returns its size.
  uint64_t Close() {
    call_.reply().InsertArray(start_, size_);
    return size_;
  }

 private:
  Call& call_;
  size_t start_;
  uint64_t most_;
  uint64_t size_ = 0;
};

}  // namespace ridge
