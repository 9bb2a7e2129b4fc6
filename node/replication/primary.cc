#include "node/replication/primary.h"

#include <algorithm>

#include "base/logging.h"

namespace ridge {

Primary::Primary(CopyLog& log, ReplicaActions& actions, NodeId self, const ShardConfig& config,
                 Instant now)
    : log_(log), actions_(actions), self_(self), epoch_(config.epoch) {
  for (const CopyConfig& copy : config.copies) {
    if (copy.node != self) SendProbe(followers_.emplace_back(Follower{.node = copy.node}), now);
  }
  Reconcile(now);
}

std::optional<Obstacle> Primary::obstacle() const {
  if (lost_entries_) return Obstacle{Obstacle::Kind::kLostEntries, self_};
  for (const Follower& follower : followers_) {
    if (follower.lost_entries) return Obstacle{Obstacle::Kind::kLostEntries, follower.node};
    if (follower.stalled || (!follower.streaming && !follower.outline)) {
      return Obstacle{Obstacle::Kind::kNoAnswer, follower.node};
    }
  }
  return std::nullopt;
}

void Primary::Propose(UnixMs time, std::string effects) {
  RIDGE_CHECK(serving());
  const Entry entry = log_.Extend(epoch_, time, std::move(effects));
  log_.MarkExecuted();
  for (Follower& follower : followers_) {
    if (follower.streaming) SendEntry(follower, entry);
  }
}

void Primary::Receive(NodeId from, const replication::Message& message, Instant now) {
  const auto follower = std::ranges::find(followers_, from, &Follower::node);
  if (follower == followers_.end()) return;
  if (const auto* ack = std::get_if<replication::Ack>(&message.body)) {
    if (ack->through > follower->acked || ack->through == log_.tail().last().index)
      follower->stalled = false;
    follower->acked = std::max(follower->acked, ack->through);
    AdvanceCommit();
  } else if (const auto* report = std::get_if<replication::Report>(&message.body)) {
    OnReport(*follower, *report, now);
  } else if (const auto* supply = std::get_if<replication::Supply>(&message.body)) {
    // Taken even after the fetch was given up, or an entry that is slow to come would never be.
    if (first_entry_) return;
    log_.Accept(supply->entry);
    fetched_at_ = now;
    if (fetching_ && log_.tail().last() >= *fetching_) Reconcile(now);
  }
}

void Primary::PeerLost(NodeId node) {
  for (Follower& follower : followers_) {
    if (follower.node == node) follower.streaming = false;
  }
}

void Primary::Tick(Instant now) {
  if (fetching_ && now - fetched_at_ >= kStallAfter) {
    fetching_.reset();
    for (Follower& follower : followers_) follower.outline.reset();
  }
  const Tail& tail = log_.tail();
  for (Follower& follower : followers_) {
    if (follower.acked == tail.last().index || follower.acked != follower.acked_at_tick) {
      follower.progressed_at = now;
    }
    follower.acked_at_tick = follower.acked;
    if (now - follower.progressed_at >= kStallAfter && follower.streaming) {
      follower.streaming = false;
      follower.stalled = true;
    }

    if (follower.streaming && follower.told_commit < tail.committed().index) {
      follower.told_commit = tail.committed().index;
      actions_.Send(follower.node, {epoch_, replication::Commit{follower.told_commit}});
    } else if (!follower.streaming && !fetching_ && now - follower.probed_at >= kProbeEvery) {
      SendProbe(follower, now);
    }
  }
}

void Primary::SendProbe(Follower& follower, Instant now) {
  follower.probed_at = now;
  actions_.Send(follower.node, {epoch_, replication::Probe{next_probe_++}});
}

void Primary::OnReport(Follower& follower, const replication::Report& report, Instant now) {
  if (report.number < follower.oldest_useful_probe) return;
  // Answers to the probes that are still on their way would each send the tail again.
  follower.oldest_useful_probe = next_probe_;
  if (first_entry_) return StartStreaming(follower, report.outline, now);
  follower.outline = report.outline;
  if (!fetching_) Reconcile(now);
}

void Primary::Reconcile(Instant now) {
  fetching_.reset();
  const Follower* longest = nullptr;
  for (const Follower& follower : followers_) {
    if (!follower.outline) return;
    if (follower.outline->last() > (longest ? longest->outline->last() : log_.tail().last())) {
      longest = &follower;
    }
  }
  if (longest != nullptr) {
    const std::optional<LogIndex> after = ResumePoint(*longest->outline, log_.tail().Outline());
    lost_entries_ = !after;
    if (lost_entries_) return;
    fetching_ = longest->outline->last();
    fetched_at_ = now;
    return actions_.Send(longest->node, {epoch_, replication::Fetch{*after}});
  }
  lost_entries_ = false;
  first_entry_ = log_.Extend(epoch_, 0, "").position.index;
  for (Follower& follower : followers_) {
    StartStreaming(follower, *std::exchange(follower.outline, std::nullopt), now);
  }
}

void Primary::StartStreaming(Follower& follower, const LogOutline& outline, Instant now) {
  const Tail& tail = log_.tail();
  const std::optional<LogIndex> after = ResumePoint(tail.Outline(), outline);
  follower.lost_entries = !after;
  follower.streaming = after.has_value();
  follower.acked = std::min(follower.acked, after.value_or(0));
  follower.told_commit = 0;
  follower.progressed_at = now;
  if (!after) return;
  for (LogIndex at = *after; at < tail.last().index; ++at) SendEntry(follower, tail.At(at + 1));
}

void Primary::SendEntry(Follower& follower, const Entry& entry) {
  follower.told_commit = entry.committed;
  actions_.Send(follower.node, {epoch_, replication::Append{entry}});
}

void Primary::AdvanceCommit() {
  LogIndex everywhere = log_.SyncedIn(epoch_);
  for (const Follower& follower : followers_) everywhere = std::min(everywhere, follower.acked);
  if (first_entry_ && everywhere >= *first_entry_) log_.Commit(everywhere);
}

}  // namespace ridge
