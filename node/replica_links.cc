#include "node/replica_links.h"

namespace ridge {

void ReplicaLinks::MapChanged(std::shared_ptr<const ShardMap> map) {
  caller_.map = std::move(map);
  for (const auto& [endpoint, peer] : peers_) peer->link.MapChanged();
}

void ReplicaLinks::Reset(NodeId node) {
  for (const auto& [endpoint, peer] : peers_) {
    if (endpoint.node == node) peer->link.Reset("it does not answer");
  }
}

void ReplicaLinks::Send(const Shard& shard, CopyConfig to, const replication::Message& message) {
  const Endpoint endpoint = caller_.map->EndpointOf(shard.config(), to.node);
  std::unique_ptr<Peer>& peer = peers_[endpoint];
  if (!peer) peer = std::make_unique<Peer>(*this, endpoint);
  if (Link* link = peer->link.Get()) {
    link->Send(MessageType::kReplication, [&](Buffer& out) {
      AppendVarints(out, to.id, shard.copy());
      replication::AppendMessage(out, message);
    });
  }
}

void ReplicaLinks::Peer::OnLost() {
  for (const auto& shard : shards_) shard->replica().PeerLost(node_);
}

}  // namespace ridge
