#include "node/replication/primary.h"

#include <algorithm>

#include "base/logging.h"
#include "cluster/shard_change.h"
#include "node/replication/timing.h"

namespace ridge {
namespace {

// After a handover that came to nothing, since each try is a pause for clients.
constexpr Duration kRetryUrgentHandoverAfter{200};
constexpr Duration kRetryReturnAfter{5000};

}  // namespace

Primary::Primary(CopyState& state, Instant now)
    : state_(state),
      old_leases_ended_(state.config.handed_over || state.config.homes.size() == 1),
      progressed_at_(now) {
  ++state_.fruitless_terms;
  ConfigChanged(now);
}

bool Primary::HasSoundBackup() const {
  // One that is leaving is whole, and is usually back within a request's time.
  return std::ranges::any_of(followers_, [](const Follower& each) {
    return each.in_sync() && each.condition() <= replication::Condition::kLeaving && !each.ailing();
  });
}

void Primary::Propose(UnixMs time, std::string effects) {
  RIDGE_CHECK(serving_);
  state_.log.Extend(state_.epoch, time, std::move(effects));
  state_.log.MarkExecuted();
  for (Follower& each : followers_) each.Pump();
}

void Primary::Receive(CopyId from, const replication::Message& message, Instant now) {
  const auto follower =
      std::ranges::find(followers_, from, [](const Follower& each) { return each.copy().id; });
  if (follower == followers_.end()) return;
  const replication::Condition condition = follower->condition();
  follower->Receive(message, now);
  if (follower->report()) Reconcile(now);
  if (std::holds_alternative<replication::Grant>(message.body)) RenewLease();
  AdvanceCommit();
  if (follower->condition() != condition) Review(now);
}

void Primary::ConfigChanged(Instant now) {
  const ShardConfig& config = state_.config;
  std::vector<Follower> earlier = std::exchange(followers_, {});
  for (const auto* copies : {&config.copies, &config.learners}) {
    const bool in_sync = copies == &config.copies;
    for (const CopyConfig& copy : *copies) {
      if (const auto known = std::ranges::find(earlier, copy, &Follower::copy);
          known != earlier.end()) {
        followers_.emplace_back(std::move(*known)).SetInSync(in_sync);
      } else if (copy != state_.self) {
        followers_.emplace_back(state_, copy, in_sync, now);
      }
    }
  }
  Reconcile(now);
  RenewLease();
  AdvanceCommit();
}

void Primary::Reconcile(Instant now) {
  if (!first_entry_) {
    if (state_.config.lost_disk != 0 || !(state_.confirmed || ProveComplete(now))) return;
    state_.log.Extend(state_.epoch, 0, "");
    first_entry_ = state_.log.tail().last().index;
    old_leases_ended_ |= now >= state_.grants_end_at;
  }
  for (Follower& each : followers_) {
    if (each.report()) each.Start(now);
  }
}

// The highest log is complete, among all the in-sync copies or among any with a confirmed one. If
// that is another's, the other is to lead.
bool Primary::ProveComplete(Instant now) {
  bool all_reported = true;
  bool any_confirmed = false;
  std::pair highest(state_.log.tail().last(), state_.self.node);
  for (const Follower& each : followers_) {
    if (!each.in_sync()) continue;
    const std::optional<replication::Report>& report = each.report();
    all_reported &= report.has_value();
    if (!report) continue;
    any_confirmed |= report->confirmed;
    if (report->outline.last() > highest.first)
      highest = {report->outline.last(), each.copy().node};
  }
  if (state_.proposing || (!all_reported && !any_confirmed)) return false;
  if (highest.second != state_.self.node) {
    state_.Propose(WithPrimary(state_.config, highest.second));
    return false;
  }
  // An earlier process of this node may still run, with a lease from those that have just reported.
  state_.grants_end_at = now + replication::kGrace;
  return state_.confirmed = true;
}

void Primary::AdvanceCommit() {
  const ShardConfig& config = state_.config;
  const Tail& tail = state_.log.tail();
  if (!first_entry_ || !old_leases_ended_ || config.copies.size() < config.least_copies()) return;
  const LogPosition synced = state_.log.synced();
  LogIndex everywhere = synced.epoch == state_.epoch ? synced.index : 0;
  for (const Follower& each : followers_) {
    if (each.counted()) everywhere = std::min(everywhere, each.acked());
  }
  if (everywhere >= *first_entry_) state_.log.Commit(everywhere);
  serving_ = !handover_ && tail.committed().index >= *first_entry_;
  if (handover_ && tail.empty() && !state_.proposing) state_.Propose(handover_->draft);
}

void Primary::RenewLease() {
  leased_until_ = Instant::max();
  for (const Follower& each : followers_) {
    if (each.counted()) leased_until_ = std::min(leased_until_, each.leased_until());
  }
}

void Primary::PeerLost(NodeId node) {
  for (Follower& each : followers_) {
    if (each.copy().node == node) each.Interrupt();
  }
}

void Primary::Tick(Instant now) {
  const LogPosition synced = state_.log.synced();
  if (std::exchange(synced_at_tick_, synced) != synced || synced == state_.log.tail().last()) {
    progressed_at_ = now;
  }
  old_leases_ended_ |= first_entry_ && now >= state_.grants_end_at;
  bool catching_up = false;
  for (Follower& each : followers_) {
    each.Tick(first_entry_, now);
    catching_up |= !each.counted() && each.stage() == Follower::Stage::kStreaming;
  }
  state_.log.KeepCommitted(catching_up ? state_.world->window_bytes() : 0);
  RenewLease();
  AdvanceCommit();
  Review(now);
  PursueHandover(now);
}

void Primary::Review(Instant now) {
  if (!first_entry_ || state_.proposing || handover_) return;
  if (auto draft = ReviewFollowers(state_, followers_, /*may_add=*/old_leases_ended_, now)) {
    state_.Propose(*std::move(draft));
  }
}

// It stops serving, which gives up its lease, and lets its last entries commit before it proposes.
void Primary::PursueHandover(Instant now) {
  if (state_.proposing) return;
  if (!handover_) {
    if (!first_entry_ || !old_leases_ended_ || now < next_handover_) return;
    handover_ = ReviewPrimary(state_, followers_, progressed_at_, now);
    if (!handover_) return;
    handover_since_ = now;
    serving_ = false;
    AdvanceCommit();
  } else if (now - handover_since_ >= replication::kDrainFor) {
    handover_->urgent ? state_.Propose(handover_->draft) : GiveUpHandover(now);
  }
}

void Primary::ProposalEnded(Instant now) {
  if (handover_) GiveUpHandover(now);
}

void Primary::GiveUpHandover(Instant now) {
  next_handover_ = now + (handover_.value().urgent ? kRetryUrgentHandoverAfter : kRetryReturnAfter);
  handover_.reset();
  serving_ = state_.log.tail().committed().index >= first_entry_.value();
}

}  // namespace ridge
