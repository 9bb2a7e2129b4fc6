#pragma once

#include <deque>
#include <optional>

#include "node/replication/copy_state.h"

namespace ridge {

// What a primary knows of one other copy, and the stream of entries to it.
class Follower {
 public:
  enum class Stage {
    kProbing,
    kStreaming,
    kAwaitsFiles,  // An empty learner that the log does not reach back to.
    kUnfit,        // In sync, it lacks committed entries. As a learner, the log cannot feed it.
  };

  Follower(CopyState& state, CopyConfig copy, bool in_sync, Instant now);

  CopyConfig copy() const { return copy_; }
  Stage stage() const { return stage_; }
  bool in_sync() const { return in_sync_; }
  // Commits and the lease wait for it: it is in sync, or is about to be proposed as such.
  bool counted() const { return counted_; }
  replication::Condition condition() const { return condition_; }
  bool ailing() const { return ailing_; }
  // Its disk holds the primary's log through this entry.
  LogIndex acked() const { return acked_; }
  Instant leased_until() const { return leased_until_; }
  // It may answer probes, but has stopped taking entries.
  bool stalled() const { return stalled_; }
  // When it last acknowledged something, or owed nothing.
  Instant progressed_at() const { return progressed_at_; }
  // Since when it has been in sync and has had every committed entry.
  std::optional<Instant> complete_since() const { return complete_since_; }
  bool WasHeardLately(Instant now) const;
  // Since its last message, or since the primary began to ask.
  Duration UnheardFor(Instant now) const { return now - heard_at_.value_or(made_at_); }
  // The answer to a probe that has yet to be given to Start.
  const std::optional<replication::Report>& report() const { return report_; }

  void SetInSync(bool in_sync);
  // Takes a message from it.
  void Receive(const replication::Message& message, Instant now);
  // Acts on its report. The primary's log is known to be complete.
  void Start(Instant now);
  // Messages to it may have been lost.
  void Interrupt();
  // `first_entry` is that of the epoch, if it has one.
  void Tick(std::optional<LogIndex> first_entry, Instant now);

  // Sends what it lacks and the tail holds, as far as there is room.
  void Pump();
  // It lacks the entries after this one, which have to be read from the log on disk.
  std::optional<LogIndex> behind_after() const;
  bool has_room() const { return counted_ || unacked_bytes_ < state_->world->window_bytes(); }
  // Sends an entry that was read from the log, if it is the next. Returns whether it was.
  bool Offer(Entry entry);

 private:
  LogIndex ReachesBackTo() const;
  void OnSynced(LogPosition synced);
  void WatchProgress(Instant now);
  void WeighJoining(LogIndex first_entry, Instant now);
  void Send(const Entry& entry);

  CopyState* state_;
  CopyConfig copy_;
  bool in_sync_;
  bool counted_;
  replication::Life life_{};
  replication::Condition condition_ = replication::Condition::kSound;
  bool ailing_ = false;
  Stage stage_ = Stage::kProbing;
  std::optional<replication::Report> report_;

  LogIndex sent_ = 0;
  LogIndex acked_ = 0;
  std::deque<std::pair<LogIndex, size_t>> unacked_;  // With their sizes, while it is not counted.
  size_t unacked_bytes_ = 0;

  uint64_t next_probe_ = 0;
  uint64_t oldest_useful_probe_ = 0;
  Instant probed_at_;
  Instant pinged_at_;
  Instant made_at_;
  std::optional<Instant> heard_at_;
  Instant leased_until_;
  Instant streaming_since_;
  Instant progressed_at_;
  LogIndex acked_at_tick_ = 0;
  bool stalled_ = false;
  int demotions_for_stalling_ = 0;
  std::optional<Instant> complete_since_;
};

}  // namespace ridge
