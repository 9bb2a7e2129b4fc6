#include "cluster/membership.h"

#include <absl/functional/function_ref.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"
#include "cluster/placement.h"
#include "cluster/shard_change.h"

namespace ridge {
namespace {

constexpr size_t kMaxNameBytes = 255;
// Each lost race is another node's win, so this outlasts the largest cluster starting at once.
constexpr int kMaxAttempts = 10 * kMaxExpectedNodes;

bool IsPlainText(std::string_view text) {
  return text.size() <= kMaxNameBytes &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

absl::Status CheckNode(const NodeInfo& node) {
  if (node.name.empty() || !IsPlainText(node.name)) {
    return absl::InvalidArgumentError(fmt::format(
        "--name must be 1 to {} printable ASCII characters, without spaces", kMaxNameBytes));
  }
  if (!IsPlainText(node.peer_host)) {
    return absl::InvalidArgumentError("--peer-host must be a host name or an address");
  }
  if (node.workers < 1 || node.workers > kMaxWorkers) {
    return absl::InvalidArgumentError(
        fmt::format("--threads must be from 1 to {}, not {}", kMaxWorkers, node.workers));
  }
  return absl::OkStatus();
}

std::string AsFlags(const ClusterPlan& plan) {
  return fmt::format("--expect {} --copies {} --shards {}", plan.expect, plan.copies, plan.shards);
}

absl::Status CheckBelongs(const ShardMap& map, const Registration& registration) {
  const NodeInfo& node = registration.node;
  if (registration.cluster_id != 0 && registration.cluster_id != map.cluster_id) {
    return absl::FailedPreconditionError(fmt::format(
        "the data directory belongs to cluster {:x}, not {:x}; use another --dir or --map",
        registration.cluster_id, map.cluster_id));
  }
  if (registration.plan != map.plan) {
    return absl::FailedPreconditionError(
        fmt::format("the cluster was founded with {}, not {}; start with the same values",
                    AsFlags(map.plan), AsFlags(registration.plan)));
  }
  // A directory that shards are waiting for is still its node's.
  const auto awaiting = std::ranges::find_if(map.shards, [&](const ShardConfig& shard) {
    return shard.lost_disk != 0 && shard.lost_disk == node.disk_id;
  });
  for (const NodeInfo& known : map.nodes) {
    const bool awaited = awaiting != map.shards.end() && awaiting->primary() == known.id;
    if (known.name != node.name && (known.disk_id == node.disk_id || awaited)) {
      return absl::FailedPreconditionError(
          fmt::format("the data directory belongs to node {0}, not {1}; use --name {0}, or "
                      "another --dir",
                      known.name, node.name));
    }
  }
  return absl::OkStatus();
}

ShardConfig WithDiskChanged(ShardConfig shard, const NodeInfo& before, uint64_t disk_id) {
  // The new revision alone refuses a proposal to add the learner that was on the earlier disk.
  if (!shard.InSync(before.id)) return shard;
  if (shard.copies.size() > 1) return WithDemoted(std::move(shard), before.id);
  if (shard.lost_disk == 0) shard.lost_disk = before.disk_id;
  if (shard.lost_disk == disk_id) shard.lost_disk = 0;
  return WithPrimary(std::move(shard), before.id);
}

// Retries lost races, and returns the map that it wrote.
absl::StatusOr<ShardMap> Rewrite(MapStore& store,
                                 absl::FunctionRef<absl::StatusOr<ShardMap>(ShardMap)> change) {
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    RIDGE_ASSIGN_OR_RETURN(std::optional<ShardMap> current, store.ReadNewer(0));
    RIDGE_ASSIGN_OR_RETURN(ShardMap next, change(std::move(current).value_or(ShardMap())));
    const absl::StatusOr<uint64_t> version = store.CompareAndSwap(next);
    if (absl::IsAborted(version.status())) continue;
    RIDGE_ASSIGN_OR_RETURN(next.version, version);
    return next;
  }
  return absl::UnavailableError(
      fmt::format("the map at {} changed under {} attempts to register; start this node again",
                  store.url(), kMaxAttempts));
}

}  // namespace

absl::StatusOr<ShardMap> WithNodeStarted(ShardMap map, const Registration& registration,
                                         uint64_t new_cluster_id) {
  RIDGE_RETURN_IF_ERROR(CheckPlan(registration.plan));
  RIDGE_RETURN_IF_ERROR(CheckNode(registration.node));
  if (map.cluster_id == 0) {
    if (registration.cluster_id != 0) {
      return absl::FailedPreconditionError(
          fmt::format("the data directory belongs to cluster {:x}, whose map is gone; point --map "
                      "at that map or restore it, or use an empty --dir",
                      registration.cluster_id));
    }
    map.cluster_id = new_cluster_id;
    map.plan = registration.plan;
  }
  RIDGE_RETURN_IF_ERROR(CheckBelongs(map, registration));

  NodeInfo node = registration.node;
  const auto known = std::ranges::find(map.nodes, node.name, &NodeInfo::name);
  if (known == map.nodes.end()) {
    node.id = NodeId{map.next_id++};
    node.incarnation = 1;
    map.nodes.push_back(std::move(node));
    const bool completes = !map.formed() && std::ssize(map.nodes) == map.plan.expect;
    return completes ? WithShardsPlaced(std::move(map)) : std::move(map);
  }

  node.id = known->id;
  node.incarnation = known->incarnation + 1;
  const NodeInfo before = std::exchange(*known, node);
  for (const ShardConfig& shard : map.shards) {
    if (shard.CopyOn(node.id) == nullptr) continue;
    if (node.disk_id != before.disk_id) {
      ApplyDraft(map, WithDiskChanged(shard, before, node.disk_id));
    } else if (shard.primary() == node.id) {
      ApplyDraft(map, WithPrimary(shard, node.id));
    }
  }
  return map;
}

absl::StatusOr<ShardMap> Register(MapStore& store, const Registration& registration) {
  return Rewrite(store, [&](ShardMap map) {
    return WithNodeStarted(std::move(map), registration, RandomId());
  });
}

absl::Status GiveUpCopies(MapStore& store, NodeId node) {
  const auto give_up = [node](ShardMap map) -> absl::StatusOr<ShardMap> {
    if (!map.formed()) return absl::FailedPreconditionError("the map is gone");
    for (const ShardConfig& shard : map.shards) {
      if (shard.primary() == node && shard.copies.size() == 1) {
        return absl::FailedPreconditionError("no other node is in sync");
      }
      // The new revision alone refuses a proposal to add a learner.
      if (shard.CopyOn(node))
        ApplyDraft(map, shard.InSync(node) ? WithDemoted(shard, node) : shard);
    }
    return map;
  };
  return Rewrite(store, give_up).status();
}

}  // namespace ridge
