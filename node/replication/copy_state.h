#pragma once

#include <optional>

#include "node/replication/copy_log.h"
#include "node/replication/messages.h"

namespace ridge {

// What a Replica wants done. Each call only queues work or changes memory, and none calls back.
class ReplicaActions : public LogActions {
 public:
  virtual void Send(CopyConfig to, const replication::Message& message) = 0;
  // Try to put this draft into the map. Once it is there and MapChanged has said so, or once it
  // certainly never will be, call ProposalEnded.
  virtual void Propose(ShardConfig draft) = 0;
  // It no longer leads, and its uncommitted entries may yet be replaced.
  virtual void Deposed() = 0;
};

// What a Replica may ask about the world. No promise rests on the answers.
class Surroundings {
 public:
  virtual ~Surroundings() = default;
  // Nothing while the node answers.
  virtual std::optional<Instant> SilentSince(NodeId node) const = 0;
  // A node that is silent for this long has its copies replaced.
  virtual Duration replace_after() const = 0;
  // A node that answers, and has no copy of `shard`.
  virtual std::optional<NodeId> FindSpareNode(const ShardConfig& shard) const = 0;
  // Whether one more shard may be handed back now. They go one by one.
  virtual bool TakeHandoverTurn(Instant now) = 0;
  // The copy's entries after this one can be read from its log on disk.
  virtual LogIndex LoggedAfter(CopyId copy) const = 0;
  // How much may be on its way to one learner, and be kept in memory for one.
  virtual size_t window_bytes() const = 0;
};

// The state of one copy that outlasts its roles.
struct CopyState {
  void Send(CopyConfig to, replication::Message::Body body) {
    actions.Send(to, {epoch, life, condition, ailing, std::move(body)});
  }
  void Propose(ShardConfig draft) {
    proposing = true;
    actions.Propose(std::move(draft));
  }
  bool IsSilent(NodeId node) const { return world->SilentSince(node).has_value(); }

  const CopyConfig self;
  ReplicaActions& actions;
  CopyLog log;
  Surroundings* world = nullptr;
  replication::Life life{};
  replication::Condition condition = replication::Condition::kSound;
  bool ailing = false;

  ShardConfig config;  // The newest that it has seen.
  Epoch epoch{};       // The highest that it has seen, perhaps ahead of the map.
  bool proposing = false;
  // It is known to have had every committed entry at some time in this life. So it still has, for
  // as long as it is in sync. Until then its disk may be empty, older or damaged.
  bool confirmed = false;
  // No lease that this copy has granted lasts longer.
  Instant grants_end_at;
  // How often it has begun to lead since it last saw a commit.
  int fruitless_terms = 0;
};

}  // namespace ridge
