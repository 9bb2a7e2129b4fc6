#include "node/replication/replica.h"

#include <algorithm>

#include "cluster/shard_change.h"
#include "node/replication/timing.h"

namespace ridge {

using replication::Condition;

void Replica::Start(Surroundings& world, replication::Life life, Instant now) {
  state_.world = &world;
  state_.life = life;
  // Its last life may have granted a lease a moment ago.
  state_.grants_end_at = now + replication::kGrace;
}

void Replica::MapChanged(const ShardConfig& config, Instant now) {
  if (state_.config.id == config.id && state_.config.revision >= config.revision) return;
  state_.config = config;
  if (config.epoch <= state_.epoch) {
    if (primary()) primary()->ConfigChanged(now);
  } else if (config.primary() != state_.self.node) {
    Follow(config.epoch, config.copies.front(), now);
  } else {
    EndRole();
    state_.epoch = config.epoch;
    if (state_.condition != Condition::kLost) role_.emplace<Primary>(state_, now);
  }
}

void Replica::Follow(Epoch epoch, CopyConfig leader, Instant now) {
  // A primary that restarts has no more time than one that stays dead.
  const Instant heard_at = backup() && backup()->primary() == leader ? backup()->heard_at() : now;
  EndRole();
  state_.epoch = epoch;
  role_.emplace<Backup>(state_, leader, heard_at);
}

void Replica::EndRole() {
  const bool led = primary() != nullptr;
  role_.emplace<std::monostate>();
  state_.log.KeepCommitted(0);
  if (led) state_.actions.Deposed();
}

void Replica::Receive(CopyConfig from, const replication::Message& message, Instant now) {
  // A primary's first word is a probe, and it may come before the map does.
  if (message.epoch > state_.epoch && std::holds_alternative<replication::Probe>(message.body)) {
    Follow(message.epoch, from, now);
  }
  if (message.epoch != state_.epoch) return;
  if (auto* role = std::get_if<Backup>(&role_)) role->Receive(message, now);
  if (primary()) primary()->Receive(from.id, message, now);
}

void Replica::LogSynced(LogPosition through) {
  state_.log.Synced(through);
  if (auto* role = std::get_if<Backup>(&role_)) role->Acknowledge();
  if (primary()) primary()->LogSynced();
}

void Replica::ProposalEnded(Instant now) {
  state_.proposing = false;
  if (primary()) primary()->ProposalEnded(now);
}

void Replica::PeerLost(NodeId node) {
  if (primary()) primary()->PeerLost(node);
}

void Replica::Worsen(Condition condition) {
  if (condition <= state_.condition) return;
  state_.condition = condition;
  if (auto* role = std::get_if<Backup>(&role_)) role->Acknowledge();
}

void Replica::Tick(Instant now) {
  const LogIndex committed = tail().committed().index;
  if (std::exchange(committed_at_tick_, committed) != committed) state_.fruitless_terms = 0;
  if (auto* role = std::get_if<Backup>(&role_)) return role->Tick(now);
  if (primary()) return primary()->Tick(now);
  // It is the primary in the map, and has lost its store.
  if (config().copies.size() > 1 && !state_.proposing) {
    state_.Propose(WithDemoted(config(), state_.self.node));
  }
}

bool Replica::HasLeft(Instant now) const {
  if (primary()) return !primary()->CanHandOver(now);
  return !config().InSync(state_.self.node) || config().copies.size() <= config().least_copies() ||
         state_.IsSilent(config().primary()) || backup() == nullptr ||
         backup()->primary_is_leaving();
}

}  // namespace ridge
