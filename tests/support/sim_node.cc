#include "tests/support/sim_node.h"

#include <algorithm>

#include "base/pipe.h"
#include "node/data_directory.h"
#include "node/store/rocks_store.h"
#include "node/worker.h"
#include "proxy/router.h"
#include "tests/support/sim_loop.h"

namespace ridge {

struct SimNode::Lane final : Dialer {
  explicit Lane(SimNode& owner)
      : node(owner),
        loop(owner.scheduler_),
        log_thread(owner.scheduler_),
        load_thread(owner.scheduler_),
        cut_thread(owner.scheduler_),
        router(std::in_place, loop, *this, *owner.server_) {}

  std::unique_ptr<Stream> Dial(const NodeInfo& to, uint16_t number) override {
    if (to.id != node.self_.id) {
      return node.network_.Connect(node.host_, loop, {to.peer_port - 1, number});
    }
    Lane& target = *node.lanes_.at(number);
    auto [ours, theirs] = MakePipe(loop, target.loop);
    target.loop.Post(
        [&target, end = std::move(theirs)]() mutable { target.worker->Accept(std::move(end)); });
    return std::move(ours);
  }

  SimNode& node;
  SimLoop loop;
  SimExecutor log_thread, load_thread, cut_thread;
  std::optional<Router> router;
  std::optional<Worker> worker;
};

SimNode::SimNode(SimScheduler& scheduler, SimNetwork& network, const SimOptions& options, int host)
    : scheduler_(scheduler),
      network_(network),
      options_(options),
      host_(host),
      self_{.name = "n" + std::to_string(host),
            .peer_host = "simulated",
            .peer_port = static_cast<uint16_t>(host + 1),
            .workers = static_cast<uint16_t>(options.workers)},
      memory_(options.memory_bytes),
      server_(new ServerInfo{.memory = memory_,
                             .role = "node",
                             .threads = options.workers,
                             .request_timeout = options.request_timeout,
                             .output_pause_bytes = options.output_pause_bytes,
                             .input_limit_bytes = options.input_limit_bytes,
                             .started_at = scheduler.Now()}) {}

SimNode::~SimNode() {
  network_.StopListening(host_);
  // Every loop outlives every pipe, whose ends post to each other's loops as they close.
  for (const auto& lane : lanes_) lane->loop.Stop();
  for (const auto& lane : lanes_) {
    lane->worker.reset();
    lane->router.reset();
  }
}

absl::Status SimNode::Join(FakeDisk& disk, MapStore& store) {
  RIDGE_ASSIGN_OR_RETURN(data_,
                         DataDirectory::Open(disk, kDirectory,
                                             MakeRocksStores(DataDirectory::StoresIn(kDirectory),
                                                             {.memory_bytes = memory_.store_bytes(),
                                                              .env = disk.env(),
                                                              .tidy_after = std::nullopt}),
                                             {.segment_bytes = options_.segment_bytes,
                                              .budget_bytes = options_.log_budget_bytes}));
  RIDGE_ASSIGN_OR_RETURN(const ShardMap joined, data_->Join(store, self_, options_.plan));
  self_ = *joined.FindNode(self_.name);
  return absl::OkStatus();
}

absl::Status SimNode::Serve(const std::shared_ptr<const ShardMap>& map) {
  RIDGE_ASSIGN_OR_RETURN(
      std::vector<Shards> shards,
      data_->Recover(*map, self_, std::min(options_.max_cache_bytes, options_.memory_bytes / 2)));
  const std::vector<double> portions = PortionsOf(shards);
  for (int number = 0; number < options_.workers; ++number) {
    Lane& lane = *lanes_.emplace_back(std::make_unique<Lane>(*this));
    const WorkerContext context{.loop = lane.loop,
                                .dialer = lane,
                                .log = data_->log(),
                                .memory = memory_,
                                .portion = portions[number],
                                .log_thread = lane.log_thread,
                                .load_threads = lane.load_thread,
                                .cut_thread = lane.cut_thread,
                                .max_dirty_bytes = options_.max_dirty_bytes,
                                .max_cache_bytes = options_.max_cache_bytes};
    lane.worker.emplace(context, self_.id, std::move(shards[number]), map);
    lane.router->MapChanged(map);
    network_.Listen({host_, number}, lane.loop,
                    [&lane](auto stream) { lane.worker->Accept(std::move(stream)); });
    network_.Listen({host_, kFirstClientPort + number}, lane.loop,
                    [&lane](auto stream) { lane.router->Accept(std::move(stream)); });
  }
  return absl::OkStatus();
}

void SimNode::MapChanged(const std::shared_ptr<const ShardMap>& map) {
  for (const auto& lane : lanes_) {
    lane->loop.Post([&lane = *lane, map] {
      lane.worker->MapChanged(map);
      lane.router->MapChanged(map);
    });
  }
}

void SimNode::Hold(SimThread thread, bool held) {
  for (const auto& lane : lanes_) {
    if (thread == SimThread::kLoop) lane->loop.Hold(held);
    if (thread == SimThread::kLog) lane->log_thread.Hold(held);
    if (thread == SimThread::kLoad) lane->load_thread.Hold(held);
    if (thread == SimThread::kCut) lane->cut_thread.Hold(held);
  }
}

absl::Status SimNode::StopCleanly() {
  for (const auto& lane : lanes_) lane->router->Drain();
  scheduler_.RunUntil([&] { return sessions() == 0; });
  for (const auto& lane : lanes_) lane->worker->Drain();
  scheduler_.RunUntil([&] {
    return std::ranges::all_of(lanes_, [](const auto& lane) { return lane->worker->idle(); });
  });
  for (const auto& lane : lanes_) RIDGE_RETURN_IF_ERROR(lane->worker->CloseLog());
  return absl::OkStatus();
}

int64_t SimNode::sessions() const { return server_->clients; }

}  // namespace ridge
