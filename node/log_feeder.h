#pragma once

#include <optional>

#include "node/shard_roster.h"

namespace ridge {

// Reads from the log on disk what the learners of one worker's primaries lack. The log mixes the
// entries of all its shards, so one pass over it serves all that were waiting when it began.
class LogFeeder {
 public:
  // How long a learner that takes nothing holds up the others. It then waits for the next pass.
  static constexpr Duration kPatience{200};

  LogFeeder(const WorkerContext& context, const ShardRoster& roster)
      : context_(context),
        roster_(roster),

        step_(context.loop, [this] { Step(); }) {}

  void Tick() { Step(); }
  // A learner may have room again.
  void Nudge() {
    if (waiting_since_) step_.Request();
  }

 private:
  struct Piece {
    LogCursor cursor;
    Buffer records;
    absl::StatusOr<bool> at_end = false;
  };

  void Step();
  // Brings `pass_` up to date, and says whether the next piece should be read now.
  bool Plan(Instant now);
  void Deliver(const Piece& piece);

  const WorkerContext& context_;
  const ShardRoster& roster_;
  CopyIndexes pass_;  // The primaries in this pass, and the entries after which they want.
  LogCursor cursor_;
  bool reading_ = false;
  std::optional<Instant> waiting_since_;
  Instant retry_at_;
  EndOfTurn step_;
};

}  // namespace ridge
