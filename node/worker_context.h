#pragma once

#include <functional>

#include "base/loop.h"
#include "cluster/dialer.h"
#include "node/log/node_log.h"

namespace ridge {

// All that a worker uses of the world, which outlives it. The three executors are stopped before
// the worker is destroyed, and its loop does not run again.
struct WorkerContext {
  Loop& loop;
  Dialer& dialer;
  NodeLog& log;
  // Apart, so that a sync never waits behind a load or a cut, nor a load behind a cut.
  Executor& log_thread;
  Executor& load_thread;
  Executor& cut_thread;
  // The log cannot be written. The worker acknowledges nothing more, and the node must stop.
  std::function<void(absl::Status)> on_failure;
  // Dirty records, past which the shard with the most is cut.
  size_t max_dirty_bytes = size_t{256} << 20;
};

}  // namespace ridge
