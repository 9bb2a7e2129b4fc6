#include "node/worker.h"

#include <algorithm>

#include "base/random.h"
#include "cluster/map_keeper.h"
#include "cluster/shard_change.h"
#include "node/copy_report.h"
#include "node/replication/timing.h"

namespace ridge {
namespace {

// About what one thread can cut and compact in a second.
constexpr size_t kMaxPaceBytes = size_t{64} << 20;

double PortionOf(const ShardMap& map, Endpoint worker) {
  int on_node = 0;
  int on_worker = 0;
  for (const ShardConfig& shard : map.shards) {
    if (shard.CopyOn(worker.node) == nullptr) continue;
    ++on_node;
    on_worker += map.EndpointOf(shard, worker.node) == worker ? 1 : 0;
  }
  return on_worker == 0 ? 0 : static_cast<double>(on_worker) / on_node;
}

}  // namespace

Worker::Worker(WorkerContext context, Shards shards, const std::shared_ptr<const ShardMap>& map)
    : context_(std::move(context)),
      world_(context_),
      roster_(context_, std::move(shards), world_, *this),
      commit_(context_),
      pacer_(context_.loop, commit_),
      cache_(context_, roster_.shards(), [this] { Upkeep(); }),
      intake_(context_, roster_.shards(), cache_),
      replica_links_({context_.loop, context_.dialer, context_.node.id, RandomId()},
                     roster_.shards()),
      inbound_room_(context_, commit_),
      inbound_(context_.loop, map->cluster_id, context_.node.id, *this),
      batches_(context_, intake_, cache_, [this] { return Report(); }),
      bases_(context_, roster_.shards(), cache_),
      cutter_(context_, roster_.shards(), cache_),
      expirer_(context_, roster_.shards(), intake_, cache_),
      feeder_(context_, roster_),
      sender_(
          context_.loop, context_.load_threads, context_.log,
          [this](CopyId copy) {
            Shard* shard = roster_.Find(copy);
            return shard != nullptr ? shard->SharedStore() : nullptr;
          },
          [this](CopyId copy, const absl::Status& damage) {
            if (Shard* shard = roster_.Find(copy)) shard->NoteFailedRead(damage);
          }),
      ticked_at_(Now()),
      poll_cutter_(context_.loop, [this] { cutter_.Poll(); }),
      ticker_(context_.loop.Every(kTickEvery, [this] { Tick(); })) {
  MapChanged(map);
}

void Worker::MapChanged(const std::shared_ptr<const ShardMap>& map) {
  map_ = map;
  context_.portion = PortionOf(*map, {context_.node.id, context_.number});
  world_.MapChanged(map);
  replica_links_.MapChanged(map);
  roster_.MapChanged(map);
}

void Worker::ShardsChanged() {
  batches_.MapChanged(*map_, shards());
  cache_.ShardsChanged();
  cutter_.ShardsChanged();
  expirer_.ShardsChanged();
}

void Worker::PeersChanged(const SilentNodes& silent) {
  for (const auto& [node, since] : silent) {
    if (world_.SilentSince(node) != since) replica_links_.Reset(node);
  }
  world_.PeersChanged(silent);
}

bool Worker::Leave() {
  const Instant now = Now();
  bool left = true;
  for (const auto& shard : shards()) {
    shard->replica().Worsen(replication::Condition::kLeaving);
    shard->Tick(now);
    left &= shard->replica().HasLeft(now);
  }
  return left;
}

void Worker::Log(Shard& shard, const Entry& entry) {
  commit_.Append(shard, entry);
  pacer_.Charge(entry.effects.size());
  cache_.Grew(entry.effects.size());
}

void Worker::Propose(Shard& shard, ShardConfig draft) {
  context_.keeper.Propose(
      [draft = std::move(draft), &self = context_.node](ShardMap& map) {
        // A process that another has replaced speaks for nobody.
        return map.FindNode(self.id)->incarnation == self.incarnation && ApplyDraft(map, draft);
      },
      [this, held = shard.shared_from_this()]() mutable {
        context_.loop.Post(
            [this, held = std::move(held)] { held->replica().ProposalEnded(Now()); });
      });
}

void Worker::Wake(uint64_t waiter) {
  batches_.Wake(waiter);
  poll_cutter_.Request();
}

bool Worker::OnMessage(Link& link, NodeId from, MessageType type, std::string_view body) {
  if (type == MessageType::kReplication) return ReceiveReplication(from, body);
  if (type == MessageType::kBatch) return batches_.Receive(link, body);
  if (type == MessageType::kConfirm) return batches_.Confirm(body);
  if (type == MessageType::kWithdraw) return batches_.Withdraw(link, body);
  return type == MessageType::kShipping && sender_.OnMessage(link, body);
}

void Worker::OnClosed(const Link& link) {
  inbound_room_.LinkClosed(link);
  batches_.LinkClosed(link);
  sender_.LinkClosed(link);
}

bool Worker::ReceiveReplication(NodeId from, std::string_view body) {
  Decoder in(body);
  Shard* shard = roster_.Find(in.Varint<CopyId>());
  const CopyConfig sender{in.Varint<CopyId>(), from};
  const replication::Message message = replication::ReadMessage(in);
  if (!in.ok()) return false;
  // One side's map is behind, or the copy is being opened. The sender tries again.
  if (shard == nullptr || map_->FindNode(from) == nullptr) return true;
  // An entry with no room is dropped. Its primary then holds its writes, and sends it again.
  const auto* append = std::get_if<replication::Append>(&message.body);
  if (append == nullptr || append->entry.effects.empty() || intake_.TakesEntry(*shard))
    shard->Receive(sender, message, Now());
  feeder_.Nudge();
  return true;
}

void Worker::Tick() {
  const Instant now = Now();
  // After a pause of its own it first reads what has come, or it would blame the others.
  const bool was_paused = now - std::exchange(ticked_at_, now) > replication::kStallAfter;
  const bool short_of_disk = context_.log.room() != DiskRoom::kPlenty;
  for (const auto& shard : shards()) {
    shard->replica().SetAiling(short_of_disk || !shard->trouble().ok());
    if (!was_paused) shard->Tick(now);
    if (shard->unapplied_bytes() > 0) bases_.Request();
    if (auto garbage = shard->keyspace().TakeGarbage(); !garbage.empty()) {
      context_.cut_thread.Post([garbage = std::move(garbage)] {});
    }
  }
  roster_.Tick();
  feeder_.Tick();
  sender_.Tick();
  commit_.Tick();
  batches_.Tick();
  expirer_.Tick();
  cache_.Tick();
}

// Follows each step of the cache: at every tick, and more often the faster it grows.
void Worker::Upkeep() {
  cutter_.Tick();
  double backlog = std::max(cache_.backlog(), context_.log.backlog());
  DiskGauge::Needs needs{.to_cut = cache_.uncut_bytes()};
  for (const auto& shard : shards()) {
    if (shard->down()) continue;
    needs.to_merge = std::max(needs.to_merge, shard->store().disk_bytes());
    if (!shard->Stuck()) backlog = std::max(backlog, shard->store().backlog());
  }
  commit_.ReportNeeds(needs);
  pacer_.Update(backlog, std::min(cache_.dirty_limit(), kMaxPaceBytes));
}

WorkerReport Worker::Report() {
  WorkerReport report;
  for (const auto& shard : shards()) {
    report.push_back(ReportOn(*shard, *map_, intake_));
    report.back().progress = roster_.ProgressOf(shard->copy());
  }
  return report;
}

}  // namespace ridge
