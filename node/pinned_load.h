#pragma once

#include <absl/functional/any_invocable.h>

#include "node/cache_keeper.h"

namespace ridge {

// Loads what a worker's own work on `shard` has found cold. All that the work opened is still
// cached when `done` runs, as is what was read, so going on from there makes progress.
void LoadPinned(const WorkerContext& context, CacheKeeper& cache, Shard& shard, ColdNeeds needs,
                absl::AnyInvocable<void(const absl::Status&)> done);

}  // namespace ridge
