#include "node/replication/replica.h"

namespace ridge {

void Replica::MapChanged(const ShardConfig& config, Instant now) {
  if (config.epoch <= epoch_) return;
  epoch_ = config.epoch;
  if (config.primary() == self_) {
    role_.emplace<Primary>(log_, actions_, self_, config, now);
  } else {
    role_.emplace<Backup>(log_, actions_, epoch_, config.primary());
  }
}

void Replica::Receive(NodeId from, const replication::Message& message, Instant now) {
  // A primary's first word is a probe, and it may come before the map does.
  if (message.epoch > epoch_ && std::holds_alternative<replication::Probe>(message.body)) {
    epoch_ = message.epoch;
    role_.emplace<Backup>(log_, actions_, epoch_, from);
  }
  if (message.epoch != epoch_) return;
  if (auto* backup = std::get_if<Backup>(&role_)) backup->Receive(from, message);
  if (primary()) primary()->Receive(from, message, now);
}

void Replica::LogSynced(LogPosition through) {
  log_.Synced(through);
  if (auto* backup = std::get_if<Backup>(&role_)) backup->LogSynced();
  if (primary()) primary()->LogSynced();
}

void Replica::PeerLost(NodeId node) {
  if (primary()) primary()->PeerLost(node);
}

void Replica::Tick(Instant now) {
  if (primary()) primary()->Tick(now);
}

}  // namespace ridge
