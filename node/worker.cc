#include "node/worker.h"

#include "base/random.h"
#include "node/copy_report.h"

namespace ridge {

Worker::Worker(WorkerContext context, NodeId self, Shards shards,
               const std::shared_ptr<const ShardMap>& map)
    : context_(std::move(context)),
      shards_(std::move(shards)),
      commit_(context_),
      replica_links_({context_.loop, context_.dialer, self, RandomId()}, shards_),
      inbound_(context_.loop, map->cluster_id, self, *this),
      batches_(context_, [this] { return Report(); }),
      cutter_(context_, shards_),
      now_(context_.loop.clock().Now()),
      poll_cutter_(context_.loop, [this] { cutter_.Poll(); }),
      ticker_(context_.loop.Every(kTickEvery, [this] { Tick(); })) {
  for (const auto& shard : shards_) {
    shard->Attach(*this);
    shard_by_id_[shard->config().id] = shard.get();
    expirers_.emplace_back(context_, *shard);
  }
  MapChanged(map);
}

void Worker::MapChanged(const std::shared_ptr<const ShardMap>& map) {
  map_ = map;
  replica_links_.MapChanged(map);
  batches_.MapChanged(*map, shards_);
  for (const auto& shard : shards_)
    shard->MapChanged(map->ShardOf(shard->config().slots.first), now_);
}

void Worker::Wake(uint64_t waiter) {
  batches_.Wake(waiter);
  poll_cutter_.Request();
}

bool Worker::OnMessage(Link& link, NodeId from, MessageType type, std::string_view body) {
  if (type == MessageType::kBatch) return batches_.Receive(link, body);
  if (type == MessageType::kWithdraw) return batches_.Withdraw(link, body);
  return type == MessageType::kReplication && ReceiveReplication(from, body);
}

bool Worker::ReceiveReplication(NodeId from, std::string_view body) {
  Decoder in(body);
  const auto found = shard_by_id_.find(in.Varint<ShardId>());
  const replication::Message message = replication::ReadMessage(in);
  if (!in.ok()) return false;
  // A sender with an older map may have the wrong worker. It probes again.
  if (found == shard_by_id_.end() || found->second->config().CopyOn(from) == nullptr) return true;
  Shard& shard = *found->second;
  // An entry with no room is dropped. Its primary then holds its writes, and sends it again.
  const bool no_room = context_.log.overfull() || !shard.cut_failure().ok();
  const auto* append = std::get_if<replication::Append>(&message.body);
  if (!no_room || append == nullptr || append->entry.effects.empty())
    shard.replica().Receive(from, message, now_);
  return true;
}

void Worker::Tick() {
  now_ = context_.loop.clock().Now();
  for (const auto& shard : shards_) {
    shard->replica().Tick(now_);
    if (auto garbage = shard->keyspace().TakeGarbage(); !garbage.empty()) {
      context_.cut_thread.Post([garbage = std::move(garbage)] {});
    }
  }
  commit_.Tick();
  cutter_.Tick();
  if (!expiring_) Expire();
}

// Goes round the shards until none has more due, giving clients a turn after each full step.
void Worker::Expire() {
  expiring_ = false;
  for (size_t left = expirers_.size(); left > 0 && !expiring_; --left) {
    expiring_ = expirers_[next_expirer_++ % expirers_.size()].Step();
  }
  if (expiring_) context_.loop.Post([this] { Expire(); });
}

WorkerReport Worker::Report() {
  WorkerReport report;
  for (const auto& shard : shards_)
    report.push_back(ReportOn(*shard, *map_, context_.log.overfull()));
  return report;
}

}  // namespace ridge
