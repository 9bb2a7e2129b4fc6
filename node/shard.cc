#include "node/shard.h"

namespace ridge {

Shard::Shard(const ShardConfig& config, NodeId self, std::unique_ptr<Store> store,
             StoredState stored)
    : config_(config),
      copy_(config.CopyOn(self)->id),
      store_(std::move(store)),
      cut_index_(stored.position.index),
      replica_(self, stored.position, *this),
      keyspace_(config.slots, std::move(stored)) {}

void Shard::MapChanged(const ShardConfig& config, Instant now) {
  Seal();
  config_ = config;
  replica_.MapChanged(config, now);
}

void Shard::Seal() {
  told_opened_ = false;
  if (keyspace_.open_bytes() > 0) replica_.primary()->Propose(keyspace_.clock(), keyspace_.Seal());
}

Cut Shard::Freeze() {
  Seal();
  return keyspace_.Freeze(replica_.executed());
}

void Shard::Thaw(const Cut& cut) {
  keyspace_.Thaw(cut);
  cut_index_ = cut.position.index;
}

void Shard::Apply(const Entry& entry) {
  keyspace_.Apply(entry.position.index, entry.time, entry.effects);
}

void Shard::Committed(LogIndex through) {
  keyspace_.Committed(through);
  for (; !waits_.empty() && waits_.front().first <= through; waits_.pop_front()) {
    host_->Wake(waits_.front().second);
  }
}

}  // namespace ridge
