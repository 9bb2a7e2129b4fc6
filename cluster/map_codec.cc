#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/envelope.h"
#include "cluster/placement.h"
#include "cluster/shard_map.h"

namespace ridge {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SlotRange, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeInfo, id, name, disk_id, incarnation, peer_host, peer_port,
                                   workers, max_command_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CopyConfig, id, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShardConfig, id, slots, epoch, copies, learners, homes, revision,
                                   handed_over, lost_disk)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClusterPlan, expect, copies, shards)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShardMap, cluster_id, plan, next_id, last_epoch, nodes, shards)

namespace {

constexpr std::string_view kKind = "ridge-map";
constexpr int kFormatVersion = 1;

bool HomesAreSound(const ShardConfig& shard, const absl::flat_hash_set<NodeId>& nodes) {
  size_t in_sync = 0;
  for (const NodeId home : shard.homes) {
    if (!nodes.contains(home) || std::ranges::count(shard.homes, home) > 1) return false;
    in_sync += shard.InSync(home) ? 1 : 0;
  }
  return in_sync == shard.copies.size() && (in_sync < shard.homes.size() || shard.learners.empty());
}

// The first rule that `map` breaks, or null.
const char* BrokenRule(const ShardMap& map) {
  if (!CheckPlan(map.plan).ok()) return "its plan is out of range";
  absl::flat_hash_set<uint32_t> ids;
  const auto claim = [&](auto id) {
    const auto number = static_cast<uint32_t>(id);
    return number != 0 && number < map.next_id && ids.insert(number).second;
  };

  absl::flat_hash_set<NodeId> nodes;
  absl::flat_hash_set<std::string> names;
  for (const NodeInfo& node : map.nodes) {
    if (!claim(node.id)) return "a node's id is repeated or out of range";
    if (!names.insert(node.name).second) return "two nodes share a name";
    if (node.workers < 1 || node.workers > kMaxWorkers) return "a worker count is out of range";
    nodes.insert(node.id);
  }

  constexpr const char* kBadCover = "its shards do not cover every slot once";
  int next_slot = 0;
  for (const ShardConfig& shard : map.shards) {
    if (!claim(shard.id)) return "a shard's id is repeated or out of range";
    if (shard.slots.first != next_slot || shard.slots.last < next_slot) return kBadCover;
    next_slot = shard.slots.last + 1;
    if (shard.copies.empty()) return "a shard has no copy";
    if (shard.epoch > map.last_epoch) return "a shard's epoch is out of range";
    for (const auto* copies : {&shard.copies, &shard.learners}) {
      for (const CopyConfig& copy : *copies) {
        if (!claim(copy.id)) return "a copy's id is repeated or out of range";
        if (!nodes.contains(copy.node)) return "a copy is on an unknown node";
        if (shard.CopyOn(copy.node) != &copy) return "a shard has two copies on one node";
      }
    }
    if (!HomesAreSound(shard, nodes)) return "a shard's homes do not match its copies";
  }
  return map.formed() && next_slot != kSlots ? kBadCover : nullptr;
}

}  // namespace

std::string EncodeMap(const ShardMap& map) {
  return WrapInEnvelope(kKind, kFormatVersion, nlohmann::json(map).dump() + '\n');
}

absl::StatusOr<ShardMap> DecodeMap(std::string_view text, std::string_view name) {
  RIDGE_ASSIGN_OR_RETURN(const std::string_view body,
                         OpenEnvelope(kKind, kFormatVersion, text, name));
  const auto invalid = [&](std::string_view why) {
    return absl::DataLossError(
        fmt::format("{} is not a valid map: {}; restore it from a backup", name, why));
  };
  ShardMap map;
  try {
    const nlohmann::json json = nlohmann::json::parse(body);
    json.get_to(map);
    // Conversion narrows numbers and skips fields silently, and a rewrite would lose those.
    if (nlohmann::json(map) != json) return invalid("a field is unknown or out of range");
  } catch (const nlohmann::json::exception& error) {
    return invalid(error.what());
  }
  if (const char* rule = BrokenRule(map)) return invalid(rule);
  return map;
}

}  // namespace ridge
