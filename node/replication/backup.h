#pragma once

#include "node/replication/copy_state.h"

namespace ridge {

// A copy's role under one epoch's primary, in sync or as a learner. It logs what it is sent,
// acknowledges once that is on disk, and applies only what is committed, so that replacing its tail
// never needs an undo. It grants the primary's lease, and takes over when the primary is gone.
class Backup {
 public:
  // `heard_at` is when it last heard from the primary's node, or else the present.
  Backup(CopyState& state, CopyConfig primary, Instant heard_at)
      : state_(state), primary_(primary), heard_at_(heard_at) {}

  CopyConfig primary() const { return primary_; }
  Instant heard_at() const { return heard_at_; }
  bool primary_is_leaving() const { return primary_is_leaving_; }
  // It is an empty learner, and is to start from the primary's files.
  bool wants_files() const;
  // It once led, and executed entries that the primary does not have.
  bool diverged() const { return diverged_; }

  void Receive(const replication::Message& message, Instant now);
  void Acknowledge();
  void Tick(Instant now);

 private:
  void OnPing(const replication::Ping& ping, Instant now);
  bool PrimaryIsGone(Instant now) const;
  bool HasCompany() const;

  CopyState& state_;
  CopyConfig primary_;
  Instant heard_at_;
  bool primary_is_leaving_ = false;
  bool told_to_fetch_ = false;
  bool diverged_ = false;
};

}  // namespace ridge
