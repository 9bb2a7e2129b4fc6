#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "cluster/slot_index.h"
#include "cluster/worker_report.h"
#include "node/commands/look_ahead.h"
#include "node/intake.h"
#include "node/keyspace/attempt.h"

namespace ridge {

// What the batches of one worker share.
struct BatchContext {
  struct Copy {
    std::shared_ptr<Shard> shard;  // Null if the worker has none.
    uint64_t held_in_run = 0;      // The last run that had an answer held for it.
  };

  bool Serves(const Shard& shard, bool needs_lease = true) const {
    return taking_requests && (needs_lease ? shard.ServesAt(now) : shard.Serving());
  }
  Copy& CopyOf(Slot slot) { return copies[slots.NumberOf(slot)]; }

  const WorkerContext& worker;
  Intake& intake;
  CacheKeeper& cache;
  SlotIndex slots;
  std::vector<Copy> copies;  // By their numbers in `slots`.
  std::function<WorkerReport()> report;
  // Both as of the start of this pass.
  Instant now;
  UnixMs wall_time = 0;
  uint64_t run = 0;  // Rises with each run of each pass.
  bool taking_requests = true;
  int64_t claimed_reply_bytes = 0;
  uint64_t repeated_replies = 0;  // Retries that were answered from kept replies.

  // Scratch, to spare each batch the allocations.
  Attempt attempt;
  LookAhead look_ahead;
  std::array<std::vector<std::string_view>, 2> words;  // Of every other window of requests.
  Buffer answers;
};

}  // namespace ridge
