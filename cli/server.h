#pragma once

#include <functional>
#include <memory>

#include "base/tcp_listener.h"
#include "cli/lanes.h"
#include "cli/memory_watch.h"
#include "cli/options.h"
#include "cluster/map_keeper.h"

namespace ridge {

// What a node and a proxy have in common: the clients' port, the lanes, the map's keeper,
// and the main thread, which waits until it is told to stop.
class Server {
 public:
  // Called with the newest map, one at a time. An error stops the server.
  using MapHook = std::function<absl::Status(const std::shared_ptr<const ShardMap>&)>;
  struct Hooks {
    MapHook on_formed;                      // Once, before any routing. It may take long.
    MapHook on_change;                      // For each map, formed or not.
    std::function<absl::Status()> on_poll;  // Many times a second.
    std::function<void()> on_stop;          // Before the lanes' threads are waited for.
  };

  // `memory` and `store` outlive it.
  Server(std::string role, const FrontOptions& front, MemoryBudget& memory, TcpListener listener,
         MapStore& store);

  Lanes& lanes() { return lanes_; }
  // Serves until a stop signal or a failure, and then stops the lanes.
  absl::Status Run(Hooks hooks);

 private:
  absl::Status PollUntilFormed();
  void Publish(const std::shared_ptr<const ShardMap>& map);
  void OpenDoors();

  MemoryWatch memory_watch_;
  MapStore& store_;
  Hooks hooks_;
  ThreadExecutor map_thread_{"ridge-map"};
  MapKeeper keeper_;
  std::unique_ptr<Subscription> watch_;
  ServerInfo info_;
  TcpListener listener_;
  uint64_t map_version_ = 0;
  bool routing_ = false;
  bool told_waiting_ = false;
  Lanes lanes_;
};

// Binds the clients' port.
absl::StatusOr<TcpListener> ListenForClients(const FrontOptions& front);

}  // namespace ridge
