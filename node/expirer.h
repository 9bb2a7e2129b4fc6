#pragma once

#include <vector>

#include "node/keyspace/attempt.h"
#include "node/shard.h"
#include "node/store/row_reader.h"
#include "node/worker_context.h"

namespace ridge {

// Deletes one shard's expired keys when nobody reads them. Cached keys come from the hot tier's
// index. Cold ones are found by the store's deadline index and loaded, after which they are cached
// keys like any other; so a deadline that was extended meanwhile is never missed.
class Expirer {
 public:
  Expirer(const WorkerContext& context, Shard& shard);

  // Does a bounded amount of work, and returns whether more is due at once.
  bool Step();

 private:
  void LoadDue(UnixMs now);
  void Loaded(uint64_t thaws, absl::StatusOr<DueKeys> due);

  const WorkerContext& context_;
  Shard& shard_;
  // Only where the store had deadlines at the start: every later one is cached.
  std::vector<DeadlineCursor> cursors_;
  UnixMs first_cold_deadline_ = 0;
  bool loading_ = false;
};

}  // namespace ridge
