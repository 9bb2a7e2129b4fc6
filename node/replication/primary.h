#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/replication/copy_log.h"

namespace ridge {

// Why a primary cannot commit, and the copy that is the cause.
struct Obstacle {
  enum class Kind {
    kNoAnswer,    // The copy is unreachable or slow.
    kLostEntries  // The copy's disk lacks committed entries, which no other copy's tail still has.
  };
  Kind kind;
  NodeId node;
};

// A copy's role as the primary of one epoch. Its own disk may be behind, since it sends entries
// while it syncs them; so it starts by asking every backup for its log, and fetches the longest.
// It then commits an empty entry, and with it that whole tail, before it serves anything.
class Primary {
 public:
  static constexpr Duration kProbeEvery{100};
  // A backup that owes an acknowledgement for this long is probed again.
  static constexpr Duration kStallAfter{1000};

  Primary(CopyLog& log, ReplicaActions& actions, NodeId self, const ShardConfig& config,
          Instant now);

  bool serving() const { return first_entry_ && log_.tail().committed().index >= *first_entry_; }
  std::optional<Obstacle> obstacle() const;

  // Logs and sends effects that were executed here. It is serving.
  void Propose(UnixMs time, std::string effects);

  void Receive(NodeId from, const replication::Message& message, Instant now);
  void LogSynced() { AdvanceCommit(); }
  void PeerLost(NodeId node);
  void Tick(Instant now);

 private:
  struct Follower {
    NodeId node;
    std::optional<LogOutline> outline;  // While the primary starts.
    bool streaming = false;             // Has been sent every entry.
    bool stalled = false;               // It may answer probes, but has stopped taking entries.
    bool lost_entries = false;
    LogIndex acked = 0;
    LogIndex told_commit = 0;
    uint64_t oldest_useful_probe = 0;
    Instant probed_at;
    Instant progressed_at;  // When it last acknowledged something, or owed nothing.
    LogIndex acked_at_tick = 0;
  };

  void SendProbe(Follower& follower, Instant now);
  void OnReport(Follower& follower, const replication::Report& report, Instant now);
  void Reconcile(Instant now);
  void StartStreaming(Follower& follower, const LogOutline& outline, Instant now);
  void SendEntry(Follower& follower, const Entry& entry);
  void AdvanceCommit();

  CopyLog& log_;
  ReplicaActions& actions_;
  NodeId self_;
  Epoch epoch_;
  std::vector<Follower> followers_;
  uint64_t next_probe_ = 0;
  std::optional<LogIndex> first_entry_;  // Of this epoch; none until the logs are reconciled.
  std::optional<LogPosition> fetching_;  // The end of the longest log.
  Instant fetched_at_;
  bool lost_entries_ = false;
};

}  // namespace ridge
