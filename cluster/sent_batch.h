#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "cluster/reply_sink.h"
#include "cluster/shard_map.h"
#include "protocol/batch.h"

namespace ridge {

// A batch as its router keeps it, until each of its requests is answered or taken back.
struct SentBatch {
  Buffer requests;
  std::vector<Ticket> tickets;
  std::vector<uint32_t> starts;
  size_t unanswered = 0;
  Instant first_deadline;
  Epoch last_epoch{};  // Of the map that it was routed by.

  std::string_view RequestAt(size_t position) const;
  RequestHeader HeaderAt(size_t position) const {
    return LoadFixed<RequestHeader>(requests.view().data() + starts[position]);
  }
  Ticket Take(size_t position);
  // Sets kKeep on each read that has a later write on its slot in its run. If it ran again, it
  // could see that write.
  void KeepReadsBeforeWrites();
};

}  // namespace ridge
