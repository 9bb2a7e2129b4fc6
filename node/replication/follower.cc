#include "node/replication/follower.h"

#include <algorithm>

#include "node/replication/timing.h"

namespace ridge {

using replication::Condition;

Follower::Follower(CopyState& state, CopyConfig copy, bool in_sync, Instant now)
    : state_(&state),
      copy_(copy),
      in_sync_(in_sync),
      counted_(in_sync),
      made_at_(now),
      progressed_at_(now) {
  Tick(std::nullopt, now);
}

bool Follower::WasHeardLately(Instant now) const {
  return heard_at_ && UnheardFor(now) < replication::kRecently;
}

void Follower::SetInSync(bool in_sync) {
  if (std::exchange(in_sync_, in_sync) == in_sync) return;
  counted_ = in_sync;
  complete_since_.reset();
  if (in_sync) return;
  demotions_for_stalling_ += stalled_ ? 1 : 0;
  Interrupt();
}

void Follower::Interrupt() {
  stage_ = Stage::kProbing;
  oldest_useful_probe_ = next_probe_;
  probed_at_ = {};
}

void Follower::Receive(const replication::Message& message, Instant now) {
  if (message.life < life_) return;
  if (const auto earlier = std::exchange(life_, message.life);
      earlier != life_ && earlier != replication::Life{}) {
    acked_ = 0;
    demotions_for_stalling_ = 0;
    report_.reset();
    complete_since_.reset();
    condition_ = Condition::kSound;
    Interrupt();
  }
  condition_ = std::max(condition_, message.condition);
  ailing_ = message.ailing;
  heard_at_ = now;
  if (const auto* ack = std::get_if<replication::Ack>(&message.body)) {
    OnSynced(ack->synced);
  } else if (const auto* grant = std::get_if<replication::Grant>(&message.body)) {
    if (grant->ping_sent_at > now) return;
    leased_until_ = std::max(leased_until_, grant->ping_sent_at + replication::kLease);
    OnSynced(grant->synced);
  } else if (const auto* report = std::get_if<replication::Report>(&message.body)) {
    if (report->number < oldest_useful_probe_) return;
    // Answers to the probes that are still on their way would each send the tail again.
    oldest_useful_probe_ = next_probe_;
    report_ = *report;
  }
}

// Only while it streams, so that no commit overtakes the report that it is judged by.
void Follower::OnSynced(LogPosition synced) {
  const Tail& tail = state_->log.tail();
  if (stage_ != Stage::kStreaming || !tail.Has(synced)) return;
  if (synced.index > acked_ || synced == tail.last()) stalled_ = false;
  acked_ = std::max(acked_, synced.index);
  for (; !unacked_.empty() && unacked_.front().first <= acked_; unacked_.pop_front()) {
    unacked_bytes_ -= unacked_.front().second;
  }
  sent_ = std::max(sent_, acked_);
  Pump();
}

LogIndex Follower::ReachesBackTo() const {
  const Tail& tail = state_->log.tail();
  return std::min(tail.held_after(),
                  std::max(tail.known_after(), state_->world->LoggedAfter(state_->self.id)));
}

void Follower::Start(Instant now) {
  const Tail& tail = state_->log.tail();
  const LogOutline outline = std::exchange(report_, std::nullopt).value().outline;
  const std::optional<LogIndex> shared = tail.SharedWith(outline);
  if (condition_ == Condition::kLost || !shared ||
      *shared < (in_sync_ ? tail.committed().index : ReachesBackTo())) {
    const bool is_empty = outline.last().index == 0 && condition_ != Condition::kLost;
    stage_ = is_empty && !in_sync_ ? Stage::kAwaitsFiles : Stage::kUnfit;
    if (stage_ == Stage::kAwaitsFiles) state_->Send(copy_, replication::FetchFiles{});
    return;
  }
  stage_ = Stage::kStreaming;
  streaming_since_ = now;
  sent_ = *shared;
  acked_ = std::min(acked_, sent_);
  unacked_.clear();
  unacked_bytes_ = 0;
  Pump();
}

void Follower::Pump() {
  const Tail& tail = state_->log.tail();
  if (stage_ != Stage::kStreaming || sent_ < tail.held_after()) return;
  while (sent_ < tail.last().index && has_room()) Send(tail.At(sent_ + 1));
}

std::optional<LogIndex> Follower::behind_after() const {
  const bool behind = stage_ == Stage::kStreaming && sent_ < state_->log.tail().held_after();
  return behind ? std::optional(sent_) : std::nullopt;
}

bool Follower::Offer(Entry entry) {
  const Tail& tail = state_->log.tail();
  // The log on disk also has entries that were replaced.
  if (behind_after() != entry.position.index - 1 || !tail.Has(entry.position)) return false;
  entry.committed = tail.committed().index;
  Send(entry);
  Pump();
  return true;
}

void Follower::Send(const Entry& entry) {
  sent_ = entry.position.index;
  if (!counted_) {
    unacked_bytes_ += unacked_.emplace_back(sent_, sizeof entry + entry.effects.size()).second;
  }
  state_->Send(copy_, replication::Append{entry});
}

void Follower::Tick(std::optional<LogIndex> first_entry, Instant now) {
  const Tail& tail = state_->log.tail();
  WatchProgress(now);
  if (behind_after() && sent_ < ReachesBackTo()) Interrupt();
  if (first_entry && !in_sync_) WeighJoining(*first_entry, now);

  const bool complete = counted_ && first_entry && stage_ != Stage::kUnfit &&
                        acked_ >= std::max(*first_entry, tail.committed().index);
  if (complete && !complete_since_) pinged_at_ = {};
  complete_since_ = complete ? std::optional(complete_since_.value_or(now)) : std::nullopt;

  // Ticks come a little early or late.
  const Instant soon = now + replication::kPingEvery / 4;
  if (stage_ != Stage::kStreaming && soon - probed_at_ >= replication::kProbeEvery) {
    probed_at_ = now;
    state_->Send(copy_, replication::Probe{next_probe_++});
  }
  if (soon - pinged_at_ >= replication::kPingEvery) {
    pinged_at_ = now;
    state_->Send(copy_,
                 replication::Ping{now, tail.committed(), complete ? life_ : replication::Life{}});
  }
}

void Follower::WatchProgress(Instant now) {
  const LogIndex owed = counted_ ? state_->log.tail().last().index : sent_;
  if (std::exchange(acked_at_tick_, acked_) < acked_ || acked_ >= owed) progressed_at_ = now;
  if (stage_ == Stage::kStreaming &&
      now - std::max(progressed_at_, streaming_since_) >= replication::kStallAfter) {
    stalled_ = true;
    Interrupt();
  }
}

// A learner is counted first, and proposed once it has all that was committed without it.
void Follower::WeighJoining(LogIndex first_entry, Instant now) {
  const bool well = stage_ == Stage::kStreaming && !stalled_ && condition_ == Condition::kSound &&
                    WasHeardLately(now) && now < leased_until_;
  if (!counted_) {
    const bool proven = now - streaming_since_ >= replication::Backoff(demotions_for_stalling_);
    counted_ = well && proven && acked_ >= first_entry &&
               sent_ == state_->log.tail().last().index &&
               unacked_bytes_ <= state_->world->window_bytes() / 2;
  } else if (!well && !state_->proposing) {
    counted_ = false;
  }
}

}  // namespace ridge
