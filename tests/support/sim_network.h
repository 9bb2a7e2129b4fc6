#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/stream.h"
#include "tests/support/sim_loop.h"
#include "tests/support/sim_route.h"

namespace ridge {

class SimWire;

// One end of a connection. Bytes arrive late and in random pieces.
class SimStream final : public Stream {
 public:
  // What the medium holds for a reader. The rest is the writer's backlog.
  static constexpr size_t kWindowBytes = size_t{64} << 10;

  SimStream(std::shared_ptr<SimWire> wire, int side) : wire_(std::move(wire)), side_(side) {}
  ~SimStream() override;

  void Start(Handler& handler) override;
  void PauseReading(bool paused) override;
  void Write(Buffer& bytes) override;
  size_t backlog() const override;
  std::string peer_name() const override { return "simulated:0"; }

  void EndWriting();
  // Bytes that the other side has written and this one has not read.
  size_t unread() const;

 private:
  const std::shared_ptr<SimWire> wire_;
  const int side_;
};

class SimNetwork {
 public:
  // A host and a port on it.
  using Address = std::pair<int, int>;
  using Acceptor = std::function<void(std::unique_ptr<Stream>)>;

  SimNetwork(SimScheduler& scheduler, bool chops) : scheduler_(scheduler), chops_(chops) {}

  // `accept` is called on `loop`, until StopListening.
  void Listen(Address address, SimLoop& loop, Acceptor accept);
  void StopListening(int host);
  void StopListening(Address address) { listeners_.erase(address); }
  std::unique_ptr<SimStream> Connect(int from_host, SimLoop& loop, Address to);

  // Its troubles apply to the connections that exist too.
  SimRoute& route(int from_host, int to_host) { return routes_[{from_host, to_host}]; }
  // Resets the connections between two hosts. What was on its way is lost.
  void Break(int host, int other_host);
  // Holds up what a host sends on one of its connections to another. If `resets`, the sender is
  // told that the connection broke, and what it has sent may arrive all the same.
  void StallOne(int from_host, int to_host, Duration time, bool resets);
  // When `host` closes the connections that it has now, `other_host` finds out only by writing.
  void LoseGoodbyes(int host, int other_host);

 private:
  struct Listener {
    SimLoop* loop;
    Acceptor accept;
  };

  // Each with the side that `host` has.
  std::vector<std::pair<std::shared_ptr<SimWire>, int>> WiresBetween(int host, int other_host);

  SimScheduler& scheduler_;
  const bool chops_;
  std::map<Address, Listener> listeners_;
  std::map<std::pair<int, int>, SimRoute> routes_;
  // By hosts, the lower first.
  std::map<std::pair<int, int>, std::vector<std::weak_ptr<SimWire>>> wires_;
};

}  // namespace ridge
