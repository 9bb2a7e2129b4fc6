#include "node/shard.h"

#include "base/logging.h"

namespace ridge {

Shard::Shard(const ShardConfig& config, NodeId self, std::unique_ptr<Store> store,
             StoredState stored)
    : config_(config),
      copy_(config.CopyOn(self)->id),
      store_(std::move(store)),
      cut_index_(stored.position.index),
      replica_({copy_, self}, stored.position, *this),
      keyspace_(config.slots, std::move(stored)) {}

void Shard::TakeDown(const absl::Status& cause) {
  ridge::Log(Severity::kError, "shard {} is down on this node: {}",
             static_cast<uint32_t>(config_.id), MessageOf(cause));
  down_ = true;
  trouble_ = cause;
  replica_.Worsen(replication::Condition::kLost);
  keyspace_ = Keyspace(config_.slots);
  unapplied_ = {};
}

void Shard::NoteFailedRead(const absl::Status& status) {
  // An I/O error counts too, since a bad sector is as lasting as a bad checksum.
  if (absl::IsInternal(status)) replica_.Worsen(replication::Condition::kDamaged);
  if (!absl::IsDataLoss(status) || !damage_.ok()) return;
  ridge::Log(Severity::kError, "shard {}: {}", static_cast<uint32_t>(config_.id),
             MessageOf(status));
  damage_ = status;
  replica_.Worsen(replication::Condition::kDamaged);
}

void Shard::NoteCutOutcome(const absl::Status& status) {
  trouble_ = status;
  if (absl::IsDataLoss(status)) replica_.Worsen(replication::Condition::kDamaged);
}

void Shard::Attach(ShardHost& host, Surroundings& world, replication::Life life, Instant now) {
  host_ = &host;
  replica_.Start(world, life, now);
}

void Shard::Detach() {
  Seal();
  replica_.Stop();
}

void Shard::MapChanged(const ShardConfig& config, Instant now) {
  Seal();
  config_ = config;
  replica_.MapChanged(config, now);
}

void Shard::Receive(CopyConfig from, const replication::Message& message, Instant now) {
  if (message.epoch > replica_.epoch()) Seal();
  replica_.Receive(from, message, now);
}

void Shard::Tick(Instant now) {
  Seal();
  replica_.Tick(now);
}

void Shard::Deposed() {
  waits_.clear();
  host_->Deposed(*this);
}

bool Shard::HasStandIn() const {
  if (replica_.primary() != nullptr) return replica_.primary()->HasSoundBackup();
  return config_.copies.size() > 1 || config_.copies.front().id != copy_;
}

void Shard::Seal() {
  told_opened_ = false;
  held_answers_ = 0;
  if (keyspace_.open_bytes() > 0) replica_.primary()->Propose(keyspace_.clock(), keyspace_.Seal());
}

Cut Shard::Freeze() {
  Seal();
  return keyspace_.Freeze(executed());
}

void Shard::Thaw(const Cut& cut) {
  keyspace_.Thaw(cut);
  cut_index_ = cut.position.index;
}

void Shard::Apply(const Entry& entry) {
  unapplied_.Add(keyspace_, entry);
  if (!unapplied_.empty() && host_ != nullptr) host_->FellBehind();
}

void Shard::Committed(LogIndex through) {
  keyspace_.Committed(through);
  for (; !waits_.empty() && waits_.front().first <= through; waits_.pop_front()) {
    host_->Wake(waits_.front().second);
  }
}

std::vector<Keyspace*> KeyspacesOf(const Shards& shards) {
  std::vector<Keyspace*> keyspaces;
  for (const auto& shard : shards) keyspaces.push_back(&shard->keyspace());
  return keyspaces;
}

}  // namespace ridge
