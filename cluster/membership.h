#pragma once

#include "cluster/map_store.h"

namespace ridge {

// What a starting node says about itself.
struct Registration {
  NodeInfo node;  // `id` and `incarnation` are assigned by the map.
  ClusterPlan plan;
  uint64_t cluster_id = 0;  // What its data belongs to; 0 if it has never joined.
};

// The map after this node's start. Pure. The first node founds the cluster as `new_cluster_id`;
// the one that completes `plan.expect` places the shards; later ones join and hold nothing. A node
// that returns gets a new incarnation, and each shard it leads a new epoch, so that no two of its
// lives write under the same one. If it returns with another data directory, its copies become
// learners; where one was the last in sync, the shard waits for the earlier directory.
//
// Refuses a plan that is invalid or differs from the cluster's, data of another cluster, data whose
// map is gone, and a data directory that is registered under another name.
absl::StatusOr<ShardMap> WithNodeStarted(ShardMap map, const Registration& registration,
                                         uint64_t new_cluster_id);

// Records the start in `store`, retrying lost races, and returns the map it wrote.
absl::StatusOr<ShardMap> Register(MapStore& store, const Registration& registration);

// Takes the node out of every in-sync set, or, if it is alone in one, out of none: that is
// FailedPrecondition.
absl::Status GiveUpCopies(MapStore& store, NodeId node);

}  // namespace ridge
