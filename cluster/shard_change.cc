#include "cluster/shard_change.h"

#include <algorithm>

#include "base/logging.h"

namespace ridge {
namespace {

CopyConfig Take(std::vector<CopyConfig>& copies, NodeId node) {
  const auto found = std::ranges::find(copies, node, &CopyConfig::node);
  RIDGE_CHECK(found != copies.end());
  const CopyConfig copy = *found;
  copies.erase(found);
  return copy;
}

void OrderSuccession(ShardConfig& shard) {
  std::ranges::sort(shard.copies.begin() + 1, shard.copies.end(), {}, [&](const CopyConfig& copy) {
    return std::ranges::find(shard.homes, copy.node);
  });
}

}  // namespace

ShardConfig WithPrimary(ShardConfig shard, NodeId node) {
  const CopyConfig primary = Take(shard.copies, node);
  shard.copies.insert(shard.copies.begin(), primary);
  OrderSuccession(shard);
  shard.epoch = Epoch{};
  shard.handed_over = false;
  return shard;
}

ShardConfig WithDemoted(ShardConfig shard, NodeId node) {
  if (shard.primary() == node) shard = WithPrimary(shard, shard.copies.at(1).node);
  shard.learners.push_back(Take(shard.copies, node));
  return shard;
}

ShardConfig WithEmptyLearner(ShardConfig shard, NodeId node) {
  RIDGE_CHECK(!shard.InSync(node) && shard.copies.size() < shard.homes.size());
  shard = WithoutLearner(std::move(shard), node);
  shard.learners.push_back({.node = node});
  return shard;
}

ShardConfig WithoutLearner(ShardConfig shard, NodeId node) {
  std::erase_if(shard.learners, [node](const CopyConfig& copy) { return copy.node == node; });
  return shard;
}

ShardConfig WithJoined(ShardConfig shard, NodeId node) {
  if (!shard.IsHome(node)) {
    const auto absent =
        std::ranges::find_if_not(shard.homes, [&](NodeId home) { return shard.InSync(home); });
    RIDGE_CHECK(absent != shard.homes.end());
    // The one that it replaces stays a learner: it may be on its way back, with another still away.
    *absent = node;
  }
  shard.copies.push_back(Take(shard.learners, node));
  OrderSuccession(shard);
  if (shard.copies.size() == shard.homes.size()) shard.learners.clear();
  return shard;
}

ShardConfig WithLossAccepted(ShardConfig shard, NodeId node) {
  if (!shard.IsHome(node)) *std::ranges::find(shard.homes, shard.primary()) = node;
  const CopyConfig* held = shard.CopyOn(node);
  const CopyConfig chosen = held != nullptr ? *held : CopyConfig{.node = node};
  shard.learners.insert(shard.learners.end(), shard.copies.begin(), shard.copies.end());
  shard = WithoutLearner(std::move(shard), node);
  if (shard.homes.size() == 1) shard.learners.clear();
  shard.copies = {chosen};
  shard.lost_disk = 0;
  return WithPrimary(std::move(shard), node);
}

bool ApplyDraft(ShardMap& map, ShardConfig draft) {
  const auto shard = std::ranges::partition_point(
      map.shards, [&](const ShardConfig& each) { return each.slots.last < draft.slots.first; });
  if (shard == map.shards.end() || shard->id != draft.id || shard->revision != draft.revision) {
    return false;
  }
  ++draft.revision;
  if (draft.epoch == Epoch{}) {
    draft.epoch = map.last_epoch = Epoch{static_cast<uint64_t>(map.last_epoch) + 1};
  }
  for (auto* copies : {&draft.copies, &draft.learners}) {
    for (CopyConfig& copy : *copies) {
      if (copy.id == CopyId{}) copy.id = CopyId{map.next_id++};
    }
  }
  *shard = std::move(draft);
  return true;
}

}  // namespace ridge
