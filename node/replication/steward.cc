#include "node/replication/steward.h"

#include <algorithm>

#include "cluster/shard_change.h"
#include "node/replication/timing.h"

namespace ridge {
namespace {

using replication::Condition;

Duration Patience(const CopyState& state) {
  return replication::kSlowAfter +
         std::chrono::seconds(state.log.tail().bytes() / replication::kSlowBytesPerSecond);
}

// A copy that has synced through `index` has been stuck for long, while enough others went on. When
// all are slow, as when they share a disk, none is to blame.
bool IsSlow(const CopyState& state, std::span<const Follower> followers, LogIndex index,
            Instant progressed_at, Instant now) {
  if (now - progressed_at < Patience(state)) return false;
  size_t ahead = state.log.synced().index > index ? 1 : 0;
  for (const Follower& each : followers) ahead += each.in_sync() && each.acked() > index ? 1 : 0;
  return ahead >= state.config.least_copies();
}

bool CouldLead(const Follower& follower, Instant now) {
  return follower.in_sync() && follower.complete_since() && !follower.stalled() &&
         follower.condition() == Condition::kSound && follower.WasHeardLately(now);
}

// Its data is of no use, or is worse than a copy of the primary's.
bool NeedsRebuild(const CopyState& state, const Follower& follower) {
  return follower.condition() == Condition::kLost ||
         (follower.condition() == Condition::kDamaged && state.condition < Condition::kDamaged);
}

bool IsAway(const CopyState& state, NodeId node, Instant now) {
  const std::optional<Instant> since = state.world->SilentSince(node);
  return since && now - *since >= state.world->replace_after();
}

std::optional<ShardConfig> ReviewBackups(const CopyState& state,
                                         std::span<const Follower> followers, Instant now) {
  std::optional<ShardConfig> draft;
  std::vector<NodeId> unwanted;
  size_t dependable = 1;
  for (const Follower& each : followers) {
    const NodeId node = each.copy().node;
    if (!each.in_sync()) continue;
    if (each.stage() == Follower::Stage::kUnfit || NeedsRebuild(state, each)) {
      draft = WithDemoted(draft.value_or(state.config), node);
    } else if (each.condition() == Condition::kLeaving ||
               (!each.WasHeardLately(now) && state.IsSilent(node)) ||
               each.UnheardFor(now) >= Patience(state) ||
               IsSlow(state, followers, each.acked(), each.progressed_at(), now)) {
      unwanted.push_back(node);
    } else if (each.WasHeardLately(now)) {
      ++dependable;
    }
  }
  // These may be complete, so they stay unless the rest can commit without them, or until one has
  // to make room for a replacement.
  const size_t least = state.config.least_copies();
  for (const NodeId node : unwanted) {
    const ShardConfig& latest = draft ? *draft : state.config;
    if (dependable >= least || (latest.copies.size() > least && IsAway(state, node, now) &&
                                state.world->FindSpareNode(latest))) {
      draft = WithDemoted(latest, node);
    }
  }
  return draft;
}

std::optional<ShardConfig> ReviewLearners(const CopyState& state,
                                          std::span<const Follower> followers, bool may_add,
                                          Instant now) {
  const ShardConfig& config = state.config;
  size_t expected = config.copies.size();
  // What a learner has may be all that is left of the rows that a damaged primary cannot read.
  bool spares_one = state.condition == Condition::kDamaged;
  for (const Follower& each : followers) {
    const NodeId node = each.copy().node;
    if (each.in_sync()) continue;
    const bool is_unfit = each.stage() == Follower::Stage::kUnfit;
    const bool is_spared =
        is_unfit && each.condition() == Condition::kSound && std::exchange(spares_one, false);
    if ((is_unfit && !is_spared) || NeedsRebuild(state, each)) {
      return WithEmptyLearner(config, node);
    }
    if (each.complete_since() && may_add) return WithJoined(config, node);
    if (!IsAway(state, node, now)) {
      ++expected;
    } else if (!config.IsHome(node)) {
      return WithoutLearner(config, node);
    }
  }
  if (expected >= config.homes.size()) return std::nullopt;
  const std::optional<NodeId> spare = state.world->FindSpareNode(config);
  return spare ? std::optional(WithEmptyLearner(config, *spare)) : std::nullopt;
}

// The shard's first home, or any settled backup if the primary is ailing.
const Follower* FindBetter(const CopyState& state, std::span<const Follower> followers,
                           Instant now) {
  const auto found = std::ranges::find_if(followers, [&](const Follower& each) {
    return (state.ailing || each.copy().node == state.config.homes.front()) &&
           CouldLead(each, now) && !each.ailing() &&
           now - each.complete_since().value_or(now) >= replication::kReturnAfter;
  });
  return found == followers.end() ? nullptr : &*found;
}

}  // namespace

std::optional<ShardConfig> ReviewFollowers(const CopyState& state,
                                           std::span<const Follower> followers, bool may_add,
                                           Instant now) {
  std::optional<ShardConfig> draft = ReviewBackups(state, followers, now);
  return draft ? draft : ReviewLearners(state, followers, may_add, now);
}

const Follower* FindSuccessor(std::span<const Follower> followers, Instant now) {
  const auto found =
      std::ranges::find_if(followers, [now](const Follower& each) { return CouldLead(each, now); });
  return found == followers.end() ? nullptr : &*found;
}

std::optional<Handover> ReviewPrimary(const CopyState& state, std::span<const Follower> followers,
                                      Instant progressed_at, Instant now) {
  const ShardConfig& config = state.config;
  const NodeId self = state.self.node;
  const bool urgent = state.condition != Condition::kSound ||
                      IsSlow(state, followers, state.log.synced().index, progressed_at, now);
  const Follower* successor =
      urgent ? FindSuccessor(followers, now) : FindBetter(state, followers, now);
  if (successor == nullptr || (!urgent && !state.world->TakeHandoverTurn(now))) return std::nullopt;
  ShardConfig draft = WithPrimary(config, successor->copy().node);
  // The successor may have died a moment ago, and so is never left as the only copy in sync.
  if (urgent && config.copies.size() > 2) draft = WithDemoted(draft, self);
  draft.handed_over = true;
  return Handover{std::move(draft), urgent};
}

}  // namespace ridge
