#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/support/sim_node.h"

namespace ridge {

// One for each node, and then the map's. A lone node keeps the map on its own.
using SimDisks = std::vector<std::unique_ptr<FakeDisk>>;

// Production nodes on fake disks, a fake network and virtual time, all on the calling thread.
// Nodes are numbered from 0. Node N leads shard N, if there are as many shards as nodes.
class SimCluster {
 public:
  // No node runs before Start. Without `disks`, they are empty.
  explicit SimCluster(const SimOptions& options, SimDisks disks = {});

  // Changes apply to nodes that start later.
  SimOptions& options() { return options_; }
  SimScheduler& scheduler() { return scheduler_; }
  SimNetwork& network() { return network_; }
  int size() const { return options_.plan.expect; }
  // It is running.
  SimNode& node(int number) { return *nodes_.at(number); }
  // A disk is replaced only while its node is down.
  SimDisks& disks() { return disks_; }
  FakeDisk& disk(int number) { return *disks_.at(number); }
  const ShardMap& map() const { return *map_; }

  // Starts the nodes that are down. After a failure they still are.
  absl::Status Start();
  // Kills a node. Its disk is replaced by what `loss` leaves of it.
  void Crash(int number, Loss loss);
  void CrashAll(Loss loss);
  // Makes each shard's first backup its primary, so that clients read that copy. No write is in
  // flight.
  absl::Status PassPrimariesOn();

  // Different keys for different `ordinal`s, in the shard at that position of the map.
  std::string KeyIn(int shard, int ordinal = 0) const;
  // The paths in a node's log directory that end in `suffix`, in order.
  std::vector<std::string> LogFiles(int number, std::string_view suffix = "");

 private:
  std::unique_ptr<MapStore> OpenMap();
  absl::Status ReadMap();
  absl::Status StartNodes(const std::vector<int>& numbers);

  SimOptions options_;
  SimScheduler scheduler_;
  SimNetwork network_;
  SimDisks disks_;
  std::shared_ptr<const ShardMap> map_;
  std::vector<std::unique_ptr<SimNode>> nodes_;  // Null while down.
};

}  // namespace ridge
