#include "cluster/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/logging.h"

namespace ridge {
namespace {

// The order in which nodes take turns at leading a shard. The `extra` nodes that get one turn more
// come first. They are spaced evenly around the ring, so the backups that follow them are too.
std::vector<int> TurnOrder(int nodes, int extra) {
  std::vector<bool> gets_extra(nodes);
  for (int i = 0; i < extra; ++i) gets_extra[i * nodes / extra] = true;
  std::vector<int> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int node) { return std::pair(!gets_extra[node], node); });
  return order;
}

}  // namespace

absl::Status CheckPlan(const ClusterPlan& plan) {
  if (plan.expect < 1 || plan.expect > kMaxExpectedNodes) {
    return absl::InvalidArgumentError(
        fmt::format("--expect must be from 1 to {}, not {}", kMaxExpectedNodes, plan.expect));
  }
  if (plan.copies < 1 || plan.copies > plan.expect) {
    return absl::InvalidArgumentError(
        fmt::format("--copies must be from 1 to --expect ({}), not {}", plan.expect, plan.copies));
  }
  if (plan.shards < 1 || plan.shards > kSlots) {
    return absl::InvalidArgumentError(
        fmt::format("--shards must be from 1 to {}, not {}", kSlots, plan.shards));
  }
  return absl::OkStatus();
}

ShardMap WithShardsPlaced(ShardMap map) {
  const auto [nodes, copies, shards] = map.plan;
  RIDGE_CHECK(CheckPlan(map.plan).ok() && !map.formed() && std::ssize(map.nodes) == nodes);
  const std::vector<int> order = TurnOrder(nodes, shards % nodes);
  for (int i = 0; i < shards; ++i) {
    ShardConfig& shard = map.shards.emplace_back();
    shard.id = ShardId{map.next_id++};
    shard.slots = {static_cast<Slot>(i * kSlots / shards),
                   static_cast<Slot>((i + 1) * kSlots / shards - 1)};
    shard.epoch = map.last_epoch = Epoch{1};
    shard.handed_over = true;
    // Within a round of turns, backups lie at the same distances around the ring from their
    // primaries, so all nodes gain equally. The distances shift from round to round, and end with
    // the nearest nodes in the incomplete round.
    const int shift = shards / nodes - i / nodes;
    for (int rank = 0; rank < copies; ++rank) {
      const int distance = rank == 0 ? 0 : 1 + (shift + rank - 1) % (nodes - 1);
      const NodeInfo& node = map.nodes[(order[i % nodes] + distance) % nodes];
      shard.copies.push_back({CopyId{map.next_id++}, node.id});
      shard.homes.push_back(node.id);
    }
  }
  return map;
}

}  // namespace ridge
