#pragma once

#include <optional>
#include <string>

#include "base/status.h"
#include "node/replication/tail.h"

namespace ridge {

// What a CopyLog wants done. Each call only queues work or changes memory, and none calls back.
class LogActions {
 public:
  virtual ~LogActions() = default;
  // Append this to the log on disk, and say so through LogSynced. An entry whose index the log has
  // already replaces that one and all after it.
  virtual void Log(const Entry& entry) = 0;
  // A committed entry that was not executed here.
  virtual void Apply(const Entry& entry) = 0;
  virtual void Committed(LogIndex through) = 0;
};

// One copy's tail, and how far that is synced and executed.
class CopyLog {
 public:
  enum class Fit {
    kTaken,
    kKnown,
    kApart,     // It follows no entry that is here, or a committed one has its index.
    kExecuted,  // It would replace an entry whose effects the hot tier cannot take back.
  };

  CopyLog(LogPosition stored, LogActions& actions)
      : actions_(actions), tail_(stored), executed_(stored), synced_(stored) {}

  const Tail& tail() const { return tail_; }
  LogPosition executed() const { return executed_; }
  // The last entry that reached the disk. It may have been replaced since.
  LogPosition synced() const { return synced_; }
  void Synced(LogPosition through) { synced_ = through; }

  // Takes an entry that is on this copy's disk already. Fails if entries before it are missing.
  absl::Status Replay(const Entry& entry);
  // Takes and logs another copy's entry, if it fits.
  Fit Accept(const Entry& entry);
  // Adds and logs a new entry.
  void Extend(Epoch epoch, UnixMs time, std::string effects);
  // The last entry's effects are in the hot tier already, as are all before it.
  void MarkExecuted() { executed_ = tail_.last(); }
  // Applies the entries through `index`, which the tail has.
  void Commit(LogIndex index);
  // Keeps this many bytes of committed entries in memory, for learners.
  void KeepCommitted(size_t bytes) { tail_.Release(keep_bytes_ = bytes); }

 private:
  Fit Take(const Entry& entry);

  LogActions& actions_;
  Tail tail_;
  LogPosition executed_;
  LogPosition synced_;
  size_t keep_bytes_ = 0;
  std::optional<LogPosition> replaced_;  // The last entry that replay found overtaken by the store.
};

}  // namespace ridge
