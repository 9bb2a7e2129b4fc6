#include "cli/lanes.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <future>

#include "base/pipe.h"
#include "base/tcp_listener.h"
#include "base/tcp_stream.h"
#include "node/data_directory.h"

namespace ridge {
namespace {

constexpr Duration kDrainFor{2000};
// A disk is fastest with several reads in flight.
constexpr int kLoadThreadsPerLane = 4;

}  // namespace

void LoopThread::Start(std::string name) {
  thread = std::thread([this, name = std::move(name)] {
    NameThisThread(name);
    loop.Run();
  });
}

std::unique_ptr<Stream> LoopThread::Dial(const NodeInfo& node, uint16_t number) {
  if (node.id != lanes.self_) {
    return ConnectTcp(loop, node.peer_host, node.peer_port,
                      std::string(1, static_cast<char>(number)));
  }
  Lane& target = lanes.lanes_.at(number);
  auto [ours, theirs] = MakePipe(loop, target.loop);
  target.loop.Post(
      [&target, end = std::move(theirs)]() mutable { target.worker->Accept(std::move(end)); });
  return std::move(ours);
}

Lanes::Lanes(ServerInfo& server) : server_(server) {
  for (int number = 0; number < server.threads; ++number) {
    lanes_.emplace_back(*this, server).Start(fmt::format("ridge-loop{}", number));
  }
}

void Lanes::StartWorkers(const NodeInfo& self, DataDirectory& data, std::vector<Shards> shards,
                         const std::shared_ptr<const ShardMap>& map, Duration replace_after) {
  self_ = self.id;
  load_threads_.emplace("ridge-load", kLoadThreadsPerLane * (lanes_.size() + 1));
  copy_thread_.emplace("ridge-copy");
  uint16_t number = 0;
  OnEach([&](Lane& lane) {
    const WorkerContext context{
        .node = self,
        .number = number,
        .loop = lane.loop,
        .dialer = lane,
        .keeper = server_.keeper,
        .data = data,
        .log = data.log(),
        .memory = server_.memory,
        .log_thread = lane.log_thread.emplace(fmt::format("ridge-log{}", number)),
        .load_threads = *load_threads_,
        .cut_thread = lane.cut_thread.emplace(fmt::format("ridge-cut{}", number)),
        .copy_thread = *copy_thread_,
        .replace_after = replace_after};
    lane.worker.emplace(context, std::move(shards[number++]), map);
    return true;
  });
}

void Lanes::MeetPeers(Descriptor listening, const std::shared_ptr<const ShardMap>& map) {
  LoopThread& home = watch_thread_.emplace(*this);
  watch_.emplace(home.loop, home, self_, map, [this](const SilentNodes& silent) {
    for (Lane& lane : lanes_)
      lane.loop.Post([&lane, silent] { lane.worker->PeersChanged(silent); });
  });
  peer_acceptor_ = AcceptOn(home.loop, std::move(listening),
                            [this](Descriptor accepted) { AcceptPeer(std::move(accepted)); });
  home.Start("ridge-watch");
}

void Lanes::AcceptPeer(Descriptor accepted) {
  uint8_t number = 0;
  if (recv(accepted.get(), &number, 1, MSG_DONTWAIT) != 1) return;
  if (number == kWatchNumber) {
    return watch_->Accept(AdoptTcp(watch_thread_->loop, std::move(accepted)));
  }
  if (number >= lanes_.size()) return;
  Lane& lane = lanes_[number];
  lane.loop.Post([&lane, socket = std::move(accepted)]() mutable {
    lane.worker->Accept(AdoptTcp(lane.loop, std::move(socket)));
  });
}

void Lanes::MapChanged(const std::shared_ptr<const ShardMap>& map) {
  for (Lane& lane : lanes_) {
    lane.loop.Post([&lane, map] {
      if (lane.worker) lane.worker->MapChanged(map);
      lane.router->MapChanged(map);
    });
  }
  if (watch_) watch_thread_->loop.Post([this, map] { watch_->MapChanged(map); });
}

void Lanes::AcceptClients(Descriptor listening) {
  lanes_.front().loop.Post([this, listening = std::move(listening)]() mutable {
    client_acceptor_ =
        AcceptOn(lanes_.front().loop, std::move(listening), [this](Descriptor accepted) {
          Lane& lane = lanes_[next_lane_++ % lanes_.size()];
          lane.loop.Post([&lane, socket = std::move(accepted)]() mutable {
            lane.router->Accept(AdoptTcp(lane.loop, std::move(socket)));
          });
        });
  });
}

bool Lanes::OnEach(absl::FunctionRef<bool(Lane&)> test) {
  bool everywhere = true;
  for (Lane& lane : lanes_) {
    std::packaged_task<bool()> task([&] { return test(lane); });
    std::future<bool> held = task.get_future();
    lane.loop.Post(std::move(task));
    everywhere &= held.get();
  }
  return everywhere;
}

void Lanes::WaitUntil(absl::FunctionRef<bool(Lane&)> test) {
  const Instant give_up = SystemClock().Now() + kDrainFor;
  while (!OnEach(test) && SystemClock().Now() < give_up) std::this_thread::sleep_for(Duration(2));
}

void Lanes::Drain() {
  if (watch_) {
    WaitUntil([this](Lane& lane) {
      server_.keeper.Tick();
      return lane.worker->Leave();
    });
  }
  // Routers before workers, since their last commands need the workers.
  WaitUntil([this](Lane& lane) {
    if (&lane == &lanes_.front()) client_acceptor_.reset();
    lane.router->Drain();
    return lane.router->idle();
  });
  WaitUntil([](Lane& lane) {
    if (lane.worker) lane.worker->Drain();
    return !lane.worker || lane.worker->idle();
  });
}

absl::Status Lanes::Stop() {
  absl::Status status;
  if (watch_thread_) {
    watch_thread_->loop.Stop();
    watch_thread_->thread.join();
  }
  for (Lane& lane : lanes_) lane.loop.Stop();
  for (Lane& lane : lanes_) lane.thread.join();
  client_acceptor_.reset();
  peer_acceptor_.reset();
  watch_.reset();
  watch_thread_.reset();
  load_threads_.reset();
  copy_thread_.reset();
  for (Lane& lane : lanes_) {
    for (auto* thread : {&lane.log_thread, &lane.cut_thread}) thread->reset();
    if (lane.worker) status.Update(lane.worker->CloseLog());
    lane.worker.reset();
    lane.router.reset();
  }
  for (Lane& lane : lanes_) lane.loop.DropPosted();
  lanes_.clear();
  return status;
}

}  // namespace ridge
