#pragma once

#include <variant>

#include "node/replication/backup.h"
#include "node/replication/primary.h"

namespace ridge {

// One copy of one shard, as replication sees it. An entry commits once every in-sync copy has it on
// disk. Does no I/O and reads no clock. Not thread-safe: its worker owns it.
//
// It keeps no promise of its own on disk. A node reads the map as it starts, and the map's epoch is
// at least the highest that any message has carried.
class Replica {
 public:
  // `stored` is the position that the copy's store holds.
  Replica(NodeId self, LogPosition stored, ReplicaActions& actions)
      : self_(self), actions_(actions), log_(stored, actions) {}

  // Takes the log on disk, in order, before any other call.
  absl::Status Replay(const Entry& entry) { return log_.Replay(entry); }

  // If `config` makes this copy the primary, no earlier life of it has led that epoch.
  void MapChanged(const ShardConfig& config, Instant now);
  void Receive(NodeId from, const replication::Message& message, Instant now);
  void LogSynced(LogPosition through);
  // Messages to `node` may have been lost.
  void PeerLost(NodeId node);
  void Tick(Instant now);

  Epoch epoch() const { return epoch_; }
  const Tail& tail() const { return log_.tail(); }
  LogPosition executed() const { return log_.executed(); }
  // Null unless it leads.
  Primary* primary() { return std::get_if<Primary>(&role_); }
  const Primary* primary() const { return std::get_if<Primary>(&role_); }

 private:
  NodeId self_;
  ReplicaActions& actions_;
  CopyLog log_;
  Epoch epoch_{};  // The highest it has seen.
  std::variant<std::monostate, Primary, Backup> role_;
};

}  // namespace ridge
