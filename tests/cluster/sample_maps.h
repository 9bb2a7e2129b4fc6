#pragma once

#include <string>

#include "cluster/placement.h"

namespace ridge {

// A formed cluster whose nodes have the ids 1 to `plan.expect`.
inline ShardMap SampleMap(const ClusterPlan& plan = {3, 2, 4}, uint16_t workers = 2) {
  ShardMap map{.cluster_id = 0xfedcba9876543210, .plan = plan};
  for (int i = 1; i <= plan.expect; ++i) {
    map.nodes.push_back({.id = NodeId{map.next_id++},
                         .name = "n" + std::to_string(i),
                         .disk_id = UINT64_MAX - i,
                         .incarnation = 1,
                         .peer_host = "127.0.0.1",
                         .peer_port = static_cast<uint16_t>(7000 + i),
                         .workers = workers});
  }
  return WithShardsPlaced(map);
}

}  // namespace ridge
