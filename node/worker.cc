#include "node/worker.h"

#include <algorithm>

#include "base/random.h"
#include "node/copy_report.h"

namespace ridge {
namespace {

// About what one thread can cut and compact in a second.
constexpr size_t kMaxPaceBytes = size_t{64} << 20;

}  // namespace

Worker::Worker(const WorkerContext& context, NodeId self, Shards shards,
               const std::shared_ptr<const ShardMap>& map)
    : context_(context),
      shards_(std::move(shards)),
      commit_(context_),
      pacer_(context_.loop, commit_),
      cache_(context_, shards_, [this] { Upkeep(); }),
      intake_(context_, shards_, cache_),
      replica_links_({context_.loop, context_.dialer, self, RandomId()}, shards_),
      inbound_room_(context_, commit_),
      inbound_(context_.loop, map->cluster_id, self, *this),
      batches_(context_, intake_, cache_, [this] { return Report(); }),
      cutter_(context_, shards_, cache_),
      expirer_(context_, shards_, intake_, cache_),
      now_(context_.loop.clock().Now()),
      poll_cutter_(context_.loop, [this] { cutter_.Poll(); }),
      ticker_(context_.loop.Every(kTickEvery, [this] { Tick(); })) {
  for (const auto& shard : shards_) {
    shard->Attach(*this);
    shard_by_id_[shard->config().id] = shard.get();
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

void Worker::Log(Shard& shard, const Entry& entry) {
  commit_.Append(shard, entry);
  pacer_.Charge(entry.effects.size());
  cache_.Grew(entry.effects.size());
}

void Worker::Wake(uint64_t waiter) {
  batches_.Wake(waiter);
  poll_cutter_.Request();
}

bool Worker::OnMessage(Link& link, NodeId from, MessageType type, std::string_view body) {
  if (type == MessageType::kBatch) return batches_.Receive(link, body);
  if (type == MessageType::kWithdraw) return batches_.Withdraw(link, body);
  if (type == MessageType::kConfirm) return batches_.Confirm(body);
  return type == MessageType::kReplication && ReceiveReplication(from, body);
}

void Worker::OnClosed(const Link& link) {
  inbound_room_.LinkClosed(link);
  batches_.LinkClosed(link);
}

bool Worker::ReceiveReplication(NodeId from, std::string_view body) {
  Decoder in(body);
  const auto found = shard_by_id_.find(in.Varint<ShardId>());
  const replication::Message message = replication::ReadMessage(in);
  if (!in.ok()) return false;
  // A sender with an older map may have the wrong worker. It probes again.
  if (found == shard_by_id_.end() || found->second->config().CopyOn(from) == nullptr) return true;
  Shard& shard = *found->second;
  if (shard.down()) return true;
  // An entry with no room is dropped. Its primary then holds its writes, and sends it again.
  const auto* append = std::get_if<replication::Append>(&message.body);
  if (append == nullptr || append->entry.effects.empty() || intake_.TakesEntry(shard))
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
  batches_.Tick();
  expirer_.Tick();
  cache_.RequestStep();
}

// Follows each step of the cache: at every tick, and more often the faster it grows.
void Worker::Upkeep() {
  cutter_.Tick();
  double backlog = std::max(cache_.backlog(), context_.log.backlog());
  DiskGauge::Needs needs{.to_cut = cache_.uncut_bytes()};
  for (const auto& shard : shards_) {
    if (shard->down()) continue;
    needs.to_merge = std::max(needs.to_merge, shard->store().disk_bytes());
    if (!shard->Stuck()) backlog = std::max(backlog, shard->store().backlog());
  }
  commit_.ReportNeeds(needs);
  pacer_.Update(backlog, std::min(cache_.dirty_limit(), kMaxPaceBytes));
}

WorkerReport Worker::Report() {
  WorkerReport report;
  for (const auto& shard : shards_) report.push_back(ReportOn(*shard, *map_, intake_));
  return report;
}

}  // namespace ridge
