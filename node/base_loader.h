#pragma once

#include <absl/container/flat_hash_set.h>

#include "node/cache_keeper.h"

namespace ridge {

// Loads what the entries that one worker's copies have yet to apply are waiting for.
class BaseLoader {
 public:
  BaseLoader(const WorkerContext& context, const Shards& shards, CacheKeeper& cache)
      : context_(context),
        shards_(shards),
        cache_(cache),
        step_(context.loop, [this] { Step(); }) {}

  // A copy may be behind.
  void Request() { step_.Request(); }

 private:
  void Step();
  void Advance(Shard& shard);

  const WorkerContext& context_;
  const Shards& shards_;
  CacheKeeper& cache_;
  absl::flat_hash_set<const Shard*> loading_;  // Each load holds a share in its shard.
  EndOfTurn step_;
};

}  // namespace ridge
