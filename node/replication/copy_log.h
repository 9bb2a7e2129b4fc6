#pragma once

#include <string>

#include "base/status.h"
#include "node/replication/messages.h"

namespace ridge {

// What a Replica wants done. Each call only queues work or changes memory, and none calls back.
class ReplicaActions {
 public:
  virtual ~ReplicaActions() = default;
  // Append this to the log on disk, and say so through LogSynced. An entry whose index the log has
  // already replaces that one and all after it.
  virtual void Log(const Entry& entry) = 0;
  virtual void Send(NodeId to, const replication::Message& message) = 0;
  // A committed entry that was not executed here.
  virtual void Apply(const Entry& entry) = 0;
  virtual void Committed(LogIndex through) = 0;
};

// The state of one copy that outlasts its roles: its tail, and how far that is synced and executed.
class CopyLog {
 public:
  CopyLog(LogPosition stored, ReplicaActions& actions)
      : actions_(actions), tail_(stored), executed_(stored), synced_(stored) {}

  const Tail& tail() const { return tail_; }
  LogPosition executed() const { return executed_; }
  // How far this copy's disk holds the log of `epoch`'s primary; 0 before any entry of that epoch.
  LogIndex SyncedIn(Epoch epoch) const { return synced_.epoch == epoch ? synced_.index : 0; }
  void Synced(LogPosition through) { synced_ = through; }

  // Takes an entry that is on this copy's disk already. Fails if entries before it are missing.
  absl::Status Replay(const Entry& entry);
  // Takes and logs another copy's entry, if it is new and follows an entry that is here.
  void Accept(const Entry& entry);
  // Adds and logs a new entry.
  Entry Extend(Epoch epoch, UnixMs time, std::string effects);
  // The last entry's effects are in the hot tier already, as are all before it.
  void MarkExecuted() { executed_ = tail_.last(); }
  // Applies the entries through `index`, or through the last one if that comes first.
  void Commit(LogIndex index);

 private:
  bool Take(const Entry& entry);

  ReplicaActions& actions_;
  Tail tail_;
  LogPosition executed_;
  LogPosition synced_;
};

}  // namespace ridge
