#pragma once

#include "cluster/shard_map.h"

namespace ridge {

inline constexpr int kMaxExpectedNodes = 1000;

// Refuses a plan outside its limits, naming the flag to change.
absl::Status CheckPlan(const ClusterPlan& plan);

// Gives a map that has `plan.expect` nodes and no shards its first shards. Pure. Shards differ by
// at most one slot, and nodes by at most one primary and one copy. Each node's primaries have their
// first successors spread as evenly over all other nodes.
ShardMap WithShardsPlaced(ShardMap map);

}  // namespace ridge
