#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <memory>
#include <optional>
#include <thread>

#include "base/thread_executor.h"
#include "base/uv_loop.h"
#include "node/worker.h"
#include "proxy/router.h"

namespace ridge {

class Lanes;

// One core's share of a process: a loop on its own thread, with a router and, in a node, a worker.
// It dials its own node's workers through pipes, and the others over TCP, where the first byte
// names the worker.
struct Lane final : Dialer {
  Lane(Lanes& all, ServerInfo& server) : lanes(all), router(std::in_place, loop, *this, server) {}

  std::unique_ptr<Stream> Dial(const NodeInfo& node, uint16_t number) override;

  Lanes& lanes;
  UvLoop loop;
  std::optional<Router> router;
  std::optional<Worker> worker;
  std::optional<ThreadExecutor> log_thread, cut_thread;
  std::thread thread;
};

// The threads of a server. Its methods are for threads other than these.
class Lanes {
 public:
  explicit Lanes(ServerInfo& server);
  ~Lanes() { Stop().IgnoreError(); }

  // Gives each lane its shards.
  void StartWorkers(NodeId self, std::vector<Shards> shards,
                    const std::shared_ptr<const ShardMap>& map, NodeLog& log);
  void MapChanged(const std::shared_ptr<const ShardMap>& map);
  void AcceptClients(Descriptor listening);
  // After StartWorkers.
  void AcceptPeers(Descriptor listening);

  // Lets the commands in flight finish, for a bounded time.
  void Drain();
  // Ends the threads, then the logs.
  absl::Status Stop();

 private:
  friend struct Lane;

  // Runs `test` on each lane's own thread, in turn, and returns whether it held on all.
  bool OnEach(absl::FunctionRef<bool(Lane&)> test);
  void WaitUntil(absl::FunctionRef<bool(Lane&)> test);

  MemoryBudget& memory_;
  std::deque<Lane> lanes_;
  std::optional<ThreadExecutor> load_threads_;  // For all the workers.
  NodeId self_{};
  size_t next_lane_ = 0;  // For the next client; the first lane's.
  std::unique_ptr<Subscription> client_acceptor_;
  std::unique_ptr<Subscription> peer_acceptor_;
};

}  // namespace ridge
