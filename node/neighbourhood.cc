#include "node/neighbourhood.h"

#include <algorithm>

#include "base/hash.h"
#include "cluster/map_keeper.h"

namespace ridge {

void Neighbourhood::MapChanged(std::shared_ptr<const ShardMap> map) {
  map_ = std::move(map);
  learners_ = 0;
  for (const ShardConfig& shard : map_->shards) {
    if (map_->EndpointOf(shard, shard.primary()) == Endpoint{context_.node.id, context_.number}) {
      learners_ += shard.learners.size();
    }
  }
}

std::optional<Instant> Neighbourhood::SilentSince(NodeId node) const {
  const auto found = silent_.find(node);
  return found == silent_.end() ? std::nullopt : std::optional(found->second);
}

// By hash, so that primaries which choose at the same time spread their choices.
std::optional<NodeId> Neighbourhood::FindSpareNode(const ShardConfig& shard) const {
  std::optional<std::pair<uint64_t, NodeId>> best;
  for (const NodeInfo& node : map_->nodes) {
    if (shard.CopyOn(node.id) != nullptr || silent_.contains(node.id)) continue;
    const std::pair rank(Hash(node.name, static_cast<uint64_t>(shard.id)), node.id);
    if (!best || rank > *best) best = rank;
  }
  return best ? std::optional(best->second) : std::nullopt;
}

bool Neighbourhood::TakeHandoverTurn(Instant now) {
  // A shard that is being handed over is not served until the map store has answered.
  if (now < next_handover_ || context_.keeper.failing()) return false;
  next_handover_ = now + kHandoverEvery;
  return true;
}

size_t Neighbourhood::window_bytes() const {
  return std::clamp<size_t>(context_.transit_share() / std::max<size_t>(16, learners_), 1,
                            size_t{8} << 20);
}

}  // namespace ridge
