#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cluster/map_store.h"
#include "tests/support/sim_network.h"

namespace ridge {

// The map store that all processes share. It is a host of the network, and fails as its routes do:
// over a slow one it answers late, and a write whose caller has timed out may still land.
class SimMapService {
 public:
  static constexpr int kHost = -2;
  static constexpr Duration kTimeout{400};

  using Observer = std::function<void(const ShardMap& before, const ShardMap& after)>;

  // It starts from what `durable` holds and writes through to it, unless that is null.
  SimMapService(SimScheduler& scheduler, SimNetwork& network, std::unique_ptr<MapStore> durable);

  // Every version stays where it is for as long as the service lives.
  const std::shared_ptr<const ShardMap>& newest() const { return versions_.back().map; }
  // As MapStore::CompareAndSwap, from beside the service.
  absl::StatusOr<uint64_t> Write(ShardMap map);
  // No write is on its way.
  bool quiet() const { return late_writes_ == 0; }
  // Is called at each write.
  void Observe(Observer observer) { observer_ = std::move(observer); }

  // For a process on `host`, whose calls block `thread`.
  std::unique_ptr<MapStore> Connect(int host, SimExecutor& thread);

 private:
  class Client;
  struct Version {
    std::shared_ptr<const ShardMap> map;
    Instant written_at;
  };
  struct Watcher {
    int host;
    std::weak_ptr<Task> on_change;
  };

  void Notify(const Watcher& watcher);

  SimScheduler& scheduler_;
  SimNetwork& network_;
  const std::unique_ptr<MapStore> durable_;
  std::vector<Version> versions_;
  std::vector<Watcher> watchers_;
  Observer observer_;
  int late_writes_ = 0;
};

}  // namespace ridge
