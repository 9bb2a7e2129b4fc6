#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/sim_node.h"

namespace ridge {

// One for each node, and then the map's. A lone node keeps the map on its own.
using SimDisks = std::vector<std::unique_ptr<FakeDisk>>;

// Production nodes on fake disks, a fake network and virtual time, all on the calling thread.
// Nodes are numbered from 0, and the proxy follows them. Node N is the first home of shard N, if
// there are as many shards as nodes.
class SimCluster {
 public:
  // No node runs before Start. Without `disks`, they are empty.
  explicit SimCluster(const SimOptions& options, SimDisks disks = {});

  // Changes apply to processes that start later.
  SimOptions& options() { return options_; }
  SimScheduler& scheduler() { return scheduler_; }
  SimNetwork& network() { return network_; }
  // A lone node does not use it.
  SimMapService& maps() { return maps_; }
  int size() const { return options_.plan.expect; }
  // The number of a process with routers alone, which only StartNode starts. Not for a lone node.
  int proxy() const { return size(); }
  bool IsUp(int number) const { return nodes_.at(number) != nullptr; }
  bool IsServing(int number) const { return IsUp(number) && nodes_[number]->serving(); }
  // It is up.
  SimNode& node(int number) { return *nodes_.at(number); }
  int NumberOf(NodeId node) const { return std::stoi(map().FindNode(node)->peer_host); }
  // A disk is replaced only while its node is down.
  SimDisks& disks() { return disks_; }
  FakeDisk& disk(int number) { return *disks_.at(number); }
  // The newest. It does not change, and stays valid.
  const ShardMap& map() const { return size() > 1 ? *maps_.newest() : lone_map_; }

  // Starts the nodes that are down. After a failure they still are.
  absl::Status Start();
  // The same for one process, once the cluster is formed.
  absl::Status StartNode(int number) { return StartNodes({number}); }
  // A process that has yet to take the steps of its start.
  SimNode& Launch(int number);
  // Kills a process. A node's disk is replaced by what `loss` leaves of it.
  void Crash(int number, Loss loss);
  void CrashAll(Loss loss);

  // Runs the simulation until RIDGE STATUS says that the newest map is healthy. Throws if it does
  // not within a virtual minute.
  void AwaitHealthy();
  // The same, until every shard is also led by its first home.
  void AwaitPrimariesHome();
  // Has each shard's next home become its primary, so that clients read that copy.
  absl::Status PassPrimariesOn();

  // Different keys for different `ordinal`s, in the shard at that position of the map.
  std::string KeyIn(int shard, int ordinal = 0) const;
  // The paths in a node's log directory that end in `suffix`, in order.
  std::vector<std::string> LogFiles(int number, std::string_view suffix = "");

 private:
  absl::Status StartNodes(const std::vector<int>& numbers);
  absl::Status TakeStartSteps(const std::vector<int>& numbers);
  void AwaitStatus(absl::FunctionRef<bool()> also);

  SimOptions options_;
  SimScheduler scheduler_;
  SimNetwork network_;
  SimDisks disks_;
  SimMapService maps_;
  ShardMap lone_map_;
  std::vector<std::unique_ptr<SimNode>> nodes_;  // Null while down.
};

}  // namespace ridge
