#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "node/replication/steward.h"

namespace ridge {

// Why a primary cannot commit, and the node that is the cause.
struct Obstacle {
  enum class Kind {
    kNoAnswer,  // Its copy is unreachable or slow.
    kLostDisk,  // It had the last complete copy, in another data directory.
    kTooFew,    // Too few copies are in sync.
  };
  Kind kind;
  NodeId node;
};

// A copy's role as the primary of one epoch. It first makes sure that it has every committed entry,
// and that no earlier primary has a lease. It then commits an empty entry, and with it its whole
// tail, before it serves anything.
class Primary {
 public:
  Primary(CopyState& state, Instant now);

  // Its hot tier holds every acknowledged write, for as long as its lease lasts.
  bool serving() const { return serving_; }
  Instant leased_until() const { return leased_until_; }
  std::optional<Obstacle> obstacle() const;
  // It is handing over, or could.
  bool CanHandOver(Instant now) const {
    return handover_ || FindSuccessor(followers_, now) != nullptr;
  }
  bool HasSoundBackup() const;
  // The backups in order of succession, then the learners.
  std::span<Follower> followers() { return followers_; }

  // Logs and sends effects that were executed here while it was serving, and before any other call.
  void Propose(UnixMs time, std::string effects);

  void Receive(CopyId from, const replication::Message& message, Instant now);
  void LogSynced() { AdvanceCommit(); }
  // The map has other backups or learners, in the same epoch.
  void ConfigChanged(Instant now);
  void ProposalEnded(Instant now);
  void PeerLost(NodeId node);
  void Tick(Instant now);

 private:
  void Reconcile(Instant now);
  bool ProveComplete(Instant now);
  void AdvanceCommit();
  void RenewLease();
  void Review(Instant now);
  void PursueHandover(Instant now);
  void GiveUpHandover(Instant now);

  CopyState& state_;
  std::vector<Follower> followers_;
  std::optional<LogIndex> first_entry_;  // Of this epoch; none until its log is proven complete.
  bool old_leases_ended_;
  bool serving_ = false;
  Instant leased_until_;

  std::optional<Handover> handover_;
  Instant handover_since_;
  Instant next_handover_;
  Instant progressed_at_;  // When its own disk last took an entry, or owed none.
  LogPosition synced_at_tick_;
};

// Inline, since every write asks.
inline std::optional<Obstacle> Primary::obstacle() const {
  using Kind = Obstacle::Kind;
  const ShardConfig& config = state_.config;
  if (config.lost_disk != 0) return Obstacle{Kind::kLostDisk, state_.self.node};
  for (const Follower& each : followers_) {
    if (!each.counted() || each.report()) continue;
    if (each.stalled() || each.stage() != Follower::Stage::kStreaming) {
      return Obstacle{Kind::kNoAnswer, each.copy().node};
    }
  }
  if (config.copies.size() < config.least_copies()) return Obstacle{Kind::kTooFew, {}};
  return std::nullopt;
}

}  // namespace ridge
