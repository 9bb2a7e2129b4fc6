#include "cluster/shard_map.h"

#include <algorithm>

#include "base/logging.h"

namespace ridge {
namespace {

template <typename Item, typename Value, typename Field>
const Item* FindBy(const std::vector<Item>& items, Field Item::* field, const Value& value) {
  const auto found = std::ranges::find(items, value, field);
  return found == items.end() ? nullptr : &*found;
}

}  // namespace

const CopyConfig* ShardConfig::CopyOn(NodeId node) const {
  const CopyConfig* in_sync = FindBy(copies, &CopyConfig::node, node);
  return in_sync != nullptr ? in_sync : FindBy(learners, &CopyConfig::node, node);
}

bool ShardConfig::InSync(NodeId node) const {
  return FindBy(copies, &CopyConfig::node, node) != nullptr;
}

bool ShardConfig::IsHome(NodeId node) const { return std::ranges::count(homes, node) > 0; }

const NodeInfo* ShardMap::FindNode(NodeId id) const { return FindBy(nodes, &NodeInfo::id, id); }

const NodeInfo* ShardMap::FindNode(std::string_view name) const {
  return FindBy(nodes, &NodeInfo::name, name);
}

const ShardConfig& ShardMap::ShardOf(Slot slot) const {
  const auto found = std::ranges::partition_point(
      shards, [slot](const ShardConfig& shard) { return shard.slots.last < slot; });
  RIDGE_CHECK(found != shards.end());
  return *found;
}

// The slots are divided into one even run per worker, as they are into shards, and a shard goes
// with its first slot. Placement deals neighbouring shards to different nodes, so every run holds
// an even share of each node's shards, whatever the two counts are.
Endpoint ShardMap::EndpointOf(const ShardConfig& shard, NodeId node) const {
  const NodeInfo* info = FindNode(node);
  RIDGE_CHECK(info != nullptr);
  return {node, static_cast<uint16_t>(((shard.slots.first + 1) * info->workers - 1) / kSlots)};
}

}  // namespace ridge
