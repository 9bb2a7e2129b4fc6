#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "node/batch_runner.h"
#include "node/cutter.h"
#include "node/expirer.h"
#include "node/group_commit.h"
#include "node/inbound_links.h"
#include "node/inbound_room.h"
#include "node/replica_links.h"
#include "node/write_pacer.h"

namespace ridge {

// One loop's share of a node. It owns some shards and joins them to the parts that serve them:
//
//   InboundLinks -> BatchRunner -> Shard -> GroupCommit and ReplicaLinks -> commit -> BatchRunner
//
// with the CacheKeeper, the Cutter and the Expirer behind, and the Intake and the WritePacer to
// hold writes back when those cannot keep up. Everything here runs on that loop.
class Worker final : private ShardHost, private InboundLinks::Handler {
 public:
  static constexpr Duration kTickEvery{50};

  // `shards` are fresh from recovery, and `map` has this start of the node in it.
  Worker(const WorkerContext& context, NodeId self, Shards shards,
         const std::shared_ptr<const ShardMap>& map);

  void MapChanged(const std::shared_ptr<const ShardMap>& map);
  // A stream that a router or another worker has dialled.
  void Accept(std::unique_ptr<Stream> stream) { inbound_.Accept(std::move(stream)); }

  // The first step of a clean stop: new requests are refused, and replication goes on.
  void Drain() { batches_.RefuseNewRequests(); }
  bool idle() const { return commit_.failing() || (batches_.idle() && commit_.idle()); }
  // The last step, once the loop and the executors have stopped.
  absl::Status CloseLog() { return commit_.Close(); }

 private:
  void Tick();
  void Upkeep();
  WorkerReport Report();
  bool ReceiveReplication(NodeId from, std::string_view body);

  void Log(Shard& shard, const Entry& entry) override;
  void Send(const Shard& shard, NodeId to, const replication::Message& message) override {
    replica_links_.Send(shard, to, message);
  }
  void Opened(Shard& shard) override { commit_.SealWithNextWrite(shard); }
  void Wake(uint64_t waiter) override;

  bool OnMessage(Link& link, NodeId from, MessageType type, std::string_view body) override;
  void OnIncomplete(Link& link, size_t bytes) override { inbound_room_.Expect(link, bytes); }
  void OnClosed(const Link& link) override;

  const WorkerContext context_;
  const Shards shards_;
  absl::flat_hash_map<ShardId, Shard*> shard_by_id_;
  std::shared_ptr<const ShardMap> map_;
  GroupCommit commit_;
  WritePacer pacer_;
  CacheKeeper cache_;
  Intake intake_;
  ReplicaLinks replica_links_;
  InboundRoom inbound_room_;
  InboundLinks inbound_;
  BatchRunner batches_;
  Cutter cutter_;
  Expirer expirer_;
  Instant now_;  // As of the last tick, which is as fine as replication needs it.
  EndOfTurn poll_cutter_;
  std::unique_ptr<Subscription> ticker_;
};

}  // namespace ridge
