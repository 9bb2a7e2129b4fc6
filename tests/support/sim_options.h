#pragma once

#include "base/clock.h"
#include "base/file_system.h"
#include "cluster/shard_map.h"

namespace ridge {

class SimStoreEvents;

// The sizes are so small that rotation, cuts and the reuse of segments go on all the time.
struct SimOptions {
  uint64_t seed = 1;
  ClusterPlan plan{.expect = 1, .copies = 1, .shards = 2};
  int workers = 2;
  uint64_t segment_bytes = 6 * kBlockBytes;
  uint64_t log_budget_bytes = 18 * kBlockBytes;
  size_t max_dirty_bytes = 4096;
  size_t max_cache_bytes = SIZE_MAX;
  size_t memory_bytes = size_t{64} << 30;
  // Of each task and each piece of a stream.
  Duration usual_delay{2};
  // Whether a write of less than a window may arrive in pieces.
  bool chops = true;
  Duration request_timeout{10'000};
  size_t output_pause_bytes = size_t{64} << 20;
  size_t input_limit_bytes = size_t{1} << 30;
  Duration replace_after{30'000};
  // The stores are plain maps in place of RocksDB, and the cluster's map is on no disk. That is far
  // faster, and nothing runs outside the schedule.
  bool lightweight = false;
  SimStoreEvents* store_events = nullptr;  // Is told what those stores do.
  // Timers that are faster run at this period.
  Duration least_timer_period{0};
  // Each process's clock starts anywhere, and runs fast or slow by up to this much.
  int drift_per_mille = 0;
  // Another value is another address for a node's peers.
  int first_peer_port = 0;
};

inline constexpr ClusterPlan kThreeCopies{.expect = 3, .copies = 3, .shards = 3};
// Long enough for all that is not held up to happen.
inline constexpr Duration kAWhile{300};
inline constexpr Duration kLongEnoughToCut{500};

}  // namespace ridge
