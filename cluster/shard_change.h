#pragma once

// The ways in which a shard's entry in the map changes. Each is pure, and gives a draft: it keeps
// the revision that it was made from, and has 0 for an epoch or a copy's id that is to be new.

#include "cluster/shard_map.h"

namespace ridge {

// Starts an epoch under the in-sync copy on `node`. The last primary stays in sync.
ShardConfig WithPrimary(ShardConfig shard, NodeId node);
// The in-sync copy on `node`, which is not the only one, becomes a learner. If it led, the next in
// succession does.
ShardConfig WithDemoted(ShardConfig shard, NodeId node);
// `node`, which is not in sync, gets an empty learner, in place of any learner that it has. Some
// home is not in sync.
ShardConfig WithEmptyLearner(ShardConfig shard, NodeId node);
ShardConfig WithoutLearner(ShardConfig shard, NodeId node);
// The learner on `node` is in sync. If it is a replacement, it takes the place of an absent home.
ShardConfig WithJoined(ShardConfig shard, NodeId node);
// The copy on `node`, or a new one, counts as complete whatever it lacks. The others learn from it.
ShardConfig WithLossAccepted(ShardConfig shard, NodeId node);

// Puts `draft` into `map`, unless the shard has changed since it was made. Returns whether it did.
bool ApplyDraft(ShardMap& map, ShardConfig draft);

}  // namespace ridge
