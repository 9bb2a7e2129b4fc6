#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "node/worker_context.h"

namespace ridge {

// The memory for one batch's replies. A large reply is promised its memory before its pages are
// loaded, and is made only once the hot tier has given that up.
class ReplyMemory {
 public:
  // `promised` sums the promises of all the worker's batches.
  ReplyMemory(const WorkerContext& context, size_t& promised)
      : context_(context), all_promised_(promised) {}
  ReplyMemory(const ReplyMemory&) = delete;
  ReplyMemory& operator=(const ReplyMemory&) = delete;
  ~ReplyMemory() { Promise(-promised_); }

  // Starts a pass over the batch, while this much of earlier replies has not left.
  void BeginPass(size_t unsent, int64_t router_room) {
    unused_ = earlier_ = promised_;
    left_ = static_cast<int64_t>(context_.transit_share() - unsent - all_promised_) + earlier_;
    left_ = std::min(left_, router_room);
  }
  // Takes back the promises of the pass before.
  void EndPass() { Promise(-earlier_); }

  bool exhausted() const { return left_ <= 0; }
  bool WasPromised(size_t bytes) const { return unused_ >= static_cast<int64_t>(bytes); }
  void Use(size_t bytes) {
    left_ -= static_cast<int64_t>(bytes);
    unused_ -= static_cast<int64_t>(bytes);
  }
  // For a reply that has to wait.
  void Reserve(size_t bytes) {
    Use(bytes);
    Promise(static_cast<int64_t>(bytes));
  }
  // A reply of this size can be made at once.
  bool IsReady(size_t bytes) const {
    const MemoryBudget& memory = context_.memory;
    const size_t unpromised = WasPromised(bytes) ? 0 : bytes;
    return bytes <= memory.transit_limit() / 4 || !memory.overdrawn(unpromised / 2);
  }

 private:
  void Promise(int64_t bytes) {
    if (bytes == 0) return;
    // A reply is copied about half as often as a write.
    context_.memory.AddTransit((promised_ + bytes) / 2 - promised_ / 2);
    promised_ += bytes;
    all_promised_ += bytes;
  }

  const WorkerContext& context_;
  size_t& all_promised_;
  int64_t promised_ = 0;
  int64_t earlier_ = 0;  // Promised before this pass.
  int64_t unused_ = 0;   // Of that.
  int64_t left_ = 0;
};

}  // namespace ridge
