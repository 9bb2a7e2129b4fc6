#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "protocol/slot.h"

namespace ridge {

// Ids start at 1 and are never reused.
enum class NodeId : uint32_t {};
enum class ShardId : uint32_t {};
enum class CopyId : uint32_t {};
// One primary's time at the head of a shard. All of a cluster's are numbered in one rising series.
enum class Epoch : uint64_t {};

inline constexpr int kMaxWorkers = 255;
// Dialled in place of a worker, to reach a node's PeerWatch.
inline constexpr uint16_t kWatchNumber = kMaxWorkers;

struct NodeInfo {
  NodeId id{};
  std::string name;
  uint64_t disk_id = 0;      // Its data directory.
  uint64_t incarnation = 0;  // Counts its starts.
  std::string peer_host;
  uint16_t peer_port = 0;  // 0 for a lone node.
  uint16_t workers = 1;
  uint64_t max_command_bytes = UINT64_MAX;  // What its memory allows.

  bool operator==(const NodeInfo&) const = default;
};

struct CopyConfig {
  CopyId id{};
  NodeId node{};

  bool operator==(const CopyConfig&) const = default;
};

struct ShardConfig {
  ShardId id{};
  SlotRange slots;
  Epoch epoch{};
  // The in-sync copies: the primary, then the backups in order of succession.
  std::vector<CopyConfig> copies;
  // Copies that may lack committed writes.
  std::vector<CopyConfig> learners;
  // The nodes that are meant to hold it, in the order that `copies` has when all is well. Every
  // in-sync copy is on one of them.
  std::vector<NodeId> homes;
  uint64_t revision = 0;  // Counts its changes.
  // No earlier primary has a lease, so this one need not wait for that.
  bool handed_over = false;
  // The data directory that had its last in-sync copy, while that node runs with another.
  uint64_t lost_disk = 0;

  NodeId primary() const { return copies.front().node; }
  // In sync or not.
  const CopyConfig* CopyOn(NodeId node) const;
  bool InSync(NodeId node) const;
  bool IsHome(NodeId node) const;
  // With fewer in-sync copies, nothing commits.
  size_t least_copies() const { return homes.size() > 2 ? 2 : 1; }
  bool operator==(const ShardConfig&) const = default;
};

// What the first node to register asks for, and the others must agree with.
struct ClusterPlan {
  int expect = 1;
  int copies = 1;
  int shards = 48;

  bool operator==(const ClusterPlan&) const = default;
};

// One worker of one node: what a link connects to.
struct Endpoint {
  NodeId node{};
  uint16_t worker = 0;

  auto operator<=>(const Endpoint&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Endpoint& endpoint) {
    return H::combine(std::move(state), endpoint.node, endpoint.worker);
  }
};

// Who is in the cluster and what each holds. A plain value, shared between threads as const.
struct ShardMap {
  uint64_t version = 0;  // The map store's. 0: there is no map yet.
  uint64_t cluster_id = 0;
  ClusterPlan plan;
  uint32_t next_id = 1;  // For nodes, shards and copies alike.
  Epoch last_epoch{};
  std::vector<NodeInfo> nodes;
  // In slot order, covering every slot once. Empty until `plan.expect` nodes have registered.
  std::vector<ShardConfig> shards;

  bool formed() const { return !shards.empty(); }
  const NodeInfo* FindNode(NodeId id) const;
  const NodeInfo* FindNode(std::string_view name) const;
  // The map is formed.
  const ShardConfig& ShardOf(Slot slot) const;
  // The worker of `node` that holds its copy of `shard`.
  Endpoint EndpointOf(const ShardConfig& shard, NodeId node) const;
  bool operator==(const ShardMap&) const = default;
};

// The stored form: JSON in an envelope. It leaves out `version`, which belongs to the store.
std::string EncodeMap(const ShardMap& map);
// Refuses damage, a newer format, and a map that breaks the rules above. `name` is for errors.
absl::StatusOr<ShardMap> DecodeMap(std::string_view text, std::string_view name);

}  // namespace ridge
