#pragma once

#include <functional>
#include <memory>

#include "base/tcp_listener.h"
#include "cli/lanes.h"
#include "cli/memory_watch.h"
#include "cli/options.h"
#include "cluster/map_store.h"

namespace ridge {

// What a node and a proxy have in common: the clients' port, the lanes, and the main thread, which
// watches the map until it is told to stop.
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

  // `memory` outlives it.
  Server(std::string role, const FrontOptions& front, MemoryBudget& memory, TcpListener listener);

  Lanes& lanes() { return lanes_; }
  // Serves until a stop signal or a failure, and then stops the lanes.
  absl::Status Run(MapStore& store, const Hooks& hooks);

 private:
  absl::Status PollMap(MapStore& store, const Hooks& hooks);
  void OpenDoors();

  MemoryWatch memory_watch_;
  ServerInfo info_;
  TcpListener listener_;
  uint64_t map_version_ = 0;
  bool routing_ = false;
  absl::Status map_trouble_;
  Lanes lanes_;
};

// Binds the clients' port.
absl::StatusOr<TcpListener> ListenForClients(const FrontOptions& front);

}  // namespace ridge
