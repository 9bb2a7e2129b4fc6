#pragma once

// What a primary wants the map to say of its shard. Its log is known to be complete.

#include <optional>
#include <span>

#include "node/replication/follower.h"

namespace ridge {

// A draft with other backups or learners, if any should change. Only with `may_add` does it add to
// the in-sync set.
std::optional<ShardConfig> ReviewFollowers(const CopyState& state,
                                           std::span<const Follower> followers, bool may_add,
                                           Instant now);

struct Handover {
  ShardConfig draft;
  bool urgent = false;  // Otherwise it can wait, and this copy stays in sync.
};

// The first backup in succession that could lead at once.
const Follower* FindSuccessor(std::span<const Follower> followers, Instant now);

// A draft with another primary, if one should lead. `progressed_at` is when this copy's own disk
// last took an entry, or owed none.
std::optional<Handover> ReviewPrimary(const CopyState& state, std::span<const Follower> followers,
                                      Instant progressed_at, Instant now);

}  // namespace ridge
