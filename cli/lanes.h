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

// A loop on its own thread. It dials its own node's workers through pipes, and the others over TCP,
// where the first byte names the worker.
struct LoopThread : Dialer {
  explicit LoopThread(Lanes& all) : lanes(all) {}

  void Start(std::string name);
  std::unique_ptr<Stream> Dial(const NodeInfo& node, uint16_t number) override;

  Lanes& lanes;
  UvLoop loop;
  std::thread thread;
};

// One core's share of a process: a router and, in a node, a worker.
struct Lane final : LoopThread {
  Lane(Lanes& all, ServerInfo& server)
      : LoopThread(all), router(std::in_place, loop, *this, server) {}

  std::optional<Router> router;
  std::optional<Worker> worker;
  std::optional<ThreadExecutor> log_thread, cut_thread;
};

// The threads of a server. Its methods are for threads other than these.
class Lanes {
 public:
  explicit Lanes(ServerInfo& server);
  ~Lanes() { Stop().IgnoreError(); }

  // Gives each lane its shards.
  void StartWorkers(const NodeInfo& self, DataDirectory& data, std::vector<Shards> shards,
                    const std::shared_ptr<const ShardMap>& map, Duration replace_after);
  // After StartWorkers, in a node that has peers: accepts their links, and watches them.
  void MeetPeers(Descriptor listening, const std::shared_ptr<const ShardMap>& map);
  // Does not wait, so that one busy lane delays no other.
  void MapChanged(const std::shared_ptr<const ShardMap>& map);
  void AcceptClients(Descriptor listening);

  // Hands the shards over and lets the commands in flight finish, each for a bounded time.
  void Drain();
  // Ends the threads, then the logs.
  absl::Status Stop();

 private:
  friend struct LoopThread;

  // Runs `test` on each lane's own thread, in turn, and returns whether it held on all.
  bool OnEach(absl::FunctionRef<bool(Lane&)> test);
  void WaitUntil(absl::FunctionRef<bool(Lane&)> test);
  void AcceptPeer(Descriptor accepted);

  ServerInfo& server_;
  std::deque<Lane> lanes_;
  std::optional<ThreadExecutor> load_threads_, copy_thread_;  // For all the workers.
  std::optional<LoopThread> watch_thread_;
  std::optional<PeerWatch> watch_;
  NodeId self_{};
  size_t next_lane_ = 0;  // For the next client; the first lane's.
  std::unique_ptr<Subscription> client_acceptor_;
  std::unique_ptr<Subscription> peer_acceptor_;
};

}  // namespace ridge
