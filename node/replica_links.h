#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "cluster/outbound_link.h"
#include "node/shard.h"

namespace ridge {

// Carries a worker's replication messages. Each side sends on the link that it dialled, so its
// entries and its acknowledgements for a peer share one write.
class ReplicaLinks {
 public:
  ReplicaLinks(Caller caller, const Shards& shards) : caller_(std::move(caller)), shards_(shards) {}

  void MapChanged(std::shared_ptr<const ShardMap> map);
  // Gives up the links to a node that has gone silent, and what waits on them.
  void Reset(NodeId node);
  // Drops the message if the peer cannot be reached.
  void Send(const Shard& shard, CopyConfig to, const replication::Message& message);

 private:
  class Peer final : public OutboundLink::Handler {
   public:
    Peer(ReplicaLinks& owner, Endpoint endpoint)
        : link(owner.caller_, endpoint, *this), shards_(owner.shards_), node_(endpoint.node) {}
    void OnLost() override;

    OutboundLink link;

   private:
    const Shards& shards_;
    NodeId node_;
  };

  Caller caller_;
  const Shards& shards_;
  absl::btree_map<Endpoint, std::unique_ptr<Peer>> peers_;
};

}  // namespace ridge
