#pragma once

#include <memory>
#include <vector>

#include "base/memory_budget.h"
#include "cluster/map_store.h"
#include "tests/support/fake_disk.h"
#include "tests/support/sim_network.h"
#include "tests/support/sim_options.h"

namespace ridge {

class DataDirectory;
struct ServerInfo;

enum class SimThread { kLoop, kLog, kLoad, kCut };

// One life of a node's process, wired as `ridge node` is. Destroying it kills it.
class SimNode {
 public:
  static constexpr const char* kDirectory = "/data";
  // A worker's port is its number, and its router's is this much more.
  static constexpr int kFirstClientPort = 1000;

  SimNode(SimScheduler& scheduler, SimNetwork& network, const SimOptions& options, int host);
  ~SimNode();

  // The two steps of a start. `disk` outlives the node, and `map` is formed.
  absl::Status Join(FakeDisk& disk, MapStore& store);
  absl::Status Serve(const std::shared_ptr<const ShardMap>& map);

  void MapChanged(const std::shared_ptr<const ShardMap>& map);
  // Holds or releases that thread of every worker.
  void Hold(SimThread thread, bool held);
  // Drains it and ends its logs. All that is left is to destroy it.
  absl::Status StopCleanly();

  int64_t sessions() const;
  MemoryBudget& memory() { return memory_; }

 private:
  struct Lane;

  SimScheduler& scheduler_;
  SimNetwork& network_;
  const SimOptions options_;
  const int host_;
  NodeInfo self_;
  MemoryBudget memory_;
  std::unique_ptr<ServerInfo> server_;
  std::unique_ptr<DataDirectory> data_;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

}  // namespace ridge
