#include "node/replication/backup.h"

#include <algorithm>
#include <span>

#include "cluster/shard_change.h"
#include "node/replication/timing.h"

namespace ridge {

using replication::Condition;

bool Backup::wants_files() const {
  return told_to_fetch_ && state_.log.tail().last().index == 0 &&
         !state_.config.InSync(state_.self.node);
}

void Backup::Receive(const replication::Message& message, Instant now) {
  primary_is_leaving_ = message.condition == Condition::kLeaving;
  if (const auto* append = std::get_if<replication::Append>(&message.body)) {
    if (state_.condition == Condition::kLost) return;
    diverged_ |= state_.log.Accept(append->entry) == CopyLog::Fit::kExecuted;
  } else if (const auto* ping = std::get_if<replication::Ping>(&message.body)) {
    OnPing(*ping, now);
  } else if (const auto* probe = std::get_if<replication::Probe>(&message.body)) {
    state_.Send(primary_,
                replication::Report{probe->number, state_.confirmed, state_.log.tail().Outline()});
    Acknowledge();  // The last Ack may be what was lost.
  } else if (std::holds_alternative<replication::FetchFiles>(message.body)) {
    told_to_fetch_ = true;
  }
}

void Backup::OnPing(const replication::Ping& ping, Instant now) {
  // A copy that was lost in the middle of its replay has a tail, and nothing to apply it to.
  if (state_.condition != Condition::kLost && state_.log.tail().Has(ping.committed)) {
    state_.log.Commit(ping.committed.index);
  }
  state_.confirmed |= ping.confirmed == state_.life;
  heard_at_ = now;
  state_.grants_end_at = now + replication::kGrace;
  state_.Send(primary_, replication::Grant{ping.sent_at, state_.log.synced()});
}

void Backup::Acknowledge() { state_.Send(primary_, replication::Ack{state_.log.synced()}); }

void Backup::Tick(Instant now) {
  const ShardConfig& config = state_.config;
  if (now - heard_at_ < replication::kGrace || state_.proposing) return;
  const bool fit =
      state_.confirmed && config.epoch == state_.epoch && config.InSync(state_.self.node);
  if (!fit || !PrimaryIsGone(now) || !HasCompany()) return;
  ShardConfig draft = WithPrimary(config, state_.self.node);
  if (draft.copies.size() > draft.least_copies()) draft = WithDemoted(draft, primary_.node);
  state_.Propose(std::move(draft));
}

bool Backup::PrimaryIsGone(Instant now) const {
  Duration wait = state_.IsSilent(primary_.node) ? replication::kGrace : replication::kHungAfter;
  for (const CopyConfig& copy : std::span(state_.config.copies).subspan(1)) {
    if (copy == state_.self) break;
    if (!state_.IsSilent(copy.node)) wait += replication::kSuccessionStep;
  }
  // Two copies that cannot reach each other would otherwise take turns, and neither get anywhere.
  wait += replication::Backoff(state_.fruitless_terms);
  if (state_.condition != Condition::kSound) wait += replication::kStallAfter;  // A last resort.
  return now - heard_at_ >= wait;
}

// A copy that is itself cut off could commit nothing, and would only unseat a primary that can.
bool Backup::HasCompany() const {
  const ShardConfig& config = state_.config;
  const auto is_company = [&](const CopyConfig& copy) {
    return copy != state_.self && copy != primary_ && !state_.IsSilent(copy.node);
  };
  return config.least_copies() == 1 || std::ranges::any_of(config.copies, is_company) ||
         std::ranges::any_of(config.learners, is_company) || state_.world->FindSpareNode(config);
}

}  // namespace ridge
