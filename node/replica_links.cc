#include "node/replica_links.h"

namespace ridge {

void ReplicaLinks::Send(const Shard& shard, NodeId to, const replication::Message& message) {
  const Endpoint endpoint = caller_.map->EndpointOf(shard.config(), to);
  std::unique_ptr<Peer>& peer = peers_[endpoint];
  if (!peer) peer = std::make_unique<Peer>(*this, endpoint);
  if (Link* link = peer->link.Get()) {
    link->Send(MessageType::kReplication, [&](Buffer& out) {
      AppendVarints(out, shard.config().id);
      replication::AppendMessage(out, message);
    });
  }
}

void ReplicaLinks::Peer::OnLost() {
  for (const auto& shard : shards_) shard->replica().PeerLost(node_);
}

}  // namespace ridge
