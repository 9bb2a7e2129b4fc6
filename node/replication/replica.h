#pragma once

#include <variant>

#include "node/replication/backup.h"
#include "node/replication/primary.h"

namespace ridge {

// One copy of one shard, as replication sees it. An entry commits once every in-sync copy has it on
// disk. Does no I/O and reads no clock. Not thread-safe: its worker owns it.
//
// It keeps no promise of its own on disk. A node writes to the map as it starts, and the map's
// epoch is then at least the highest that any message has carried.
class Replica {
 public:
  // `stored` is the position that the copy's store holds.
  Replica(CopyConfig self, LogPosition stored, ReplicaActions& actions)
      : state_{.self = self, .actions = actions, .log = CopyLog(stored, actions)} {}
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;

  // Takes the log on disk, in order, before Start.
  absl::Status Replay(const Entry& entry) { return state_.log.Replay(entry); }
  // `world` outlives it. MapChanged follows.
  void Start(Surroundings& world, replication::Life life, Instant now);
  // It takes no part any more.
  void Stop() { EndRole(); }

  // `config` has this copy. If it makes it the primary, no earlier life of it has led that epoch.
  void MapChanged(const ShardConfig& config, Instant now);
  // `now` is no earlier than the message's arrival.
  void Receive(CopyConfig from, const replication::Message& message, Instant now);
  void LogSynced(LogPosition through);
  void ProposalEnded(Instant now);
  // Messages to `node` may have been lost.
  void PeerLost(NodeId node);
  // Its condition is this, unless it is worse already.
  void Worsen(replication::Condition condition);
  void SetAiling(bool ailing) { state_.ailing = ailing; }
  void Tick(Instant now);

  const ShardConfig& config() const { return state_.config; }
  Epoch epoch() const { return state_.epoch; }
  bool confirmed() const { return state_.confirmed; }
  const Tail& tail() const { return state_.log.tail(); }
  LogPosition executed() const { return state_.log.executed(); }
  // Its node could stop now without holding up the shard, or no wait would bring that about.
  bool HasLeft(Instant now) const;
  // Each is null unless it has that role.
  Primary* primary() { return std::get_if<Primary>(&role_); }
  const Primary* primary() const { return std::get_if<Primary>(&role_); }
  const Backup* backup() const { return std::get_if<Backup>(&role_); }

 private:
  void Follow(Epoch epoch, CopyConfig leader, Instant now);
  void EndRole();

  CopyState state_;
  std::variant<std::monostate, Primary, Backup> role_;
  LogIndex committed_at_tick_ = 0;
};

}  // namespace ridge
