#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/loop.h"
#include "base/stream.h"
#include "tests/support/sim_scheduler.h"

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
  void Listen(Address address, Loop& loop, Acceptor accept);
  void StopListening(int host);
  std::unique_ptr<SimStream> Connect(int from_host, Loop& loop, Address to);
  // Resets the connections between two hosts. What was on its way is lost.
  void Break(int host, int other_host);

 private:
  struct Listener {
    Loop* loop;
    Acceptor accept;
  };

  SimScheduler& scheduler_;
  const bool chops_;
  std::map<Address, Listener> listeners_;
  std::multimap<std::pair<int, int>, std::weak_ptr<SimWire>> wires_;  // By hosts, the lower first.
};

}  // namespace ridge
