#pragma once

#include <memory>

#include "node/base_loader.h"
#include "node/batch_runner.h"
#include "node/cutter.h"
#include "node/expirer.h"
#include "node/group_commit.h"
#include "node/inbound_links.h"
#include "node/inbound_room.h"
#include "node/log_feeder.h"
#include "node/neighbourhood.h"
#include "node/replica_links.h"
#include "node/shipping/checkpoint_sender.h"
#include "node/write_pacer.h"

namespace ridge {

// One loop's share of a node. It holds some shards and joins them to the parts that serve them:
//
//   InboundLinks -> BatchRunner -> Shard -> GroupCommit and ReplicaLinks -> commit -> BatchRunner
//
// with the CacheKeeper, the Cutter and the Expirer behind, the Intake and the WritePacer to hold
// writes back when those cannot keep up, and the LogFeeder and the CheckpointSender for learners.
// Everything here runs on that loop.
class Worker final : private ShardRoster::Owner, private InboundLinks::Handler {
 public:
  static constexpr Duration kTickEvery{50};

  // `shards` are fresh from recovery, and `map` has this start of the node in it.
  Worker(WorkerContext context, Shards shards, const std::shared_ptr<const ShardMap>& map);

  void MapChanged(const std::shared_ptr<const ShardMap>& map);
  void PeersChanged(const SilentNodes& silent);
  // A stream that a router or another worker has dialled.
  void Accept(std::unique_ptr<Stream> stream) { inbound_.Accept(std::move(stream)); }

  // The first step of a clean stop: it hands its primaries over, and has its copies taken out of
  // the in-sync sets. Call it until it returns true.
  bool Leave();
  // The second: new requests are refused, and replication goes on.
  void Drain() { batches_.RefuseNewRequests(); }
  bool idle() const { return commit_.failing() || (batches_.idle() && commit_.idle()); }
  // The last step, once the loop and the executors have stopped.
  absl::Status CloseLog() { return commit_.Close(); }

  const Shards& shards() const { return roster_.shards(); }
  uint64_t repeated_replies() const { return batches_.repeated_replies(); }

 private:
  Instant Now() const { return context_.loop.clock().Now(); }
  void Tick();
  void Upkeep();
  WorkerReport Report();
  bool ReceiveReplication(NodeId from, std::string_view body);

  void Log(Shard& shard, const Entry& entry) override;
  void Send(const Shard& shard, CopyConfig to, const replication::Message& message) override {
    replica_links_.Send(shard, to, message);
  }
  void Propose(Shard& shard, ShardConfig draft) override;
  void Deposed(Shard& shard) override { batches_.Deposed(shard); }
  void Opened(Shard& shard) override { commit_.SealWithNextWrite(shard); }
  void FellBehind() override { bases_.Request(); }
  void Wake(uint64_t waiter) override;
  void ShardsChanged() override;

  bool OnMessage(Link& link, NodeId from, MessageType type, std::string_view body) override;
  void OnIncomplete(Link& link, size_t bytes) override { inbound_room_.Expect(link, bytes); }
  void OnClosed(const Link& link) override;

  WorkerContext context_;
  std::shared_ptr<const ShardMap> map_;
  Neighbourhood world_;
  ShardRoster roster_;
  GroupCommit commit_;
  WritePacer pacer_;
  CacheKeeper cache_;
  Intake intake_;
  ReplicaLinks replica_links_;
  InboundRoom inbound_room_;
  InboundLinks inbound_;
  BatchRunner batches_;
  BaseLoader bases_;
  Cutter cutter_;
  Expirer expirer_;
  LogFeeder feeder_;
  CheckpointSender sender_;
  Instant ticked_at_;
  EndOfTurn poll_cutter_;
  std::unique_ptr<Subscription> ticker_;
};

}  // namespace ridge
