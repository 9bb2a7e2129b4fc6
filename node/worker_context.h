#pragma once

#include <cstdint>

#include "base/loop.h"
#include "base/memory_budget.h"
#include "cluster/dialer.h"
#include "node/log/node_log.h"

namespace ridge {

class DataDirectory;
class MapKeeper;

inline constexpr Duration kUsualReplaceAfter{30'000};

// All that a worker uses of the world, which outlives it. The executors are stopped before
// the worker is destroyed, and its loop does not run again.
struct WorkerContext {
  NodeInfo node;  // As this start registered it.
  uint16_t number = 0;
  Loop& loop;
  Dialer& dialer;
  // It posts each map to the loop before it ends the proposals that the map decides.
  MapKeeper& keeper;
  DataDirectory& data;
  NodeLog& log;
  MemoryBudget& memory;
  // Apart, so that a sync never waits behind a load or a cut, nor a load behind a cut. Loads may
  // run side by side.
  Executor& log_thread;
  Executor& load_threads;
  Executor& cut_thread;
  Executor& copy_thread;  // One for the whole node.
  Duration replace_after = kUsualReplaceAfter;
  // However much memory there is. Dirty records bound the time that a restart takes.
  size_t max_dirty_bytes = size_t{256} << 20;
  size_t max_cache_bytes = SIZE_MAX;

  double portion = 1;  // Of the node's shards, and so of its memory. The worker keeps it current.
  // For its uncommitted effects, and again for its unsent replies.
  size_t transit_share() const { return static_cast<double>(memory.transit_limit()) * portion; }
};

}  // namespace ridge
