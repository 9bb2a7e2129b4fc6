#include "tests/support/sim_node.h"

#include <algorithm>

#include "base/pipe.h"
#include "cluster/file_map_store.h"
#include "node/data_directory.h"
#include "node/store/rocks_store.h"
#include "tests/support/sim_lane.h"
#include "tests/support/sim_store.h"

namespace ridge {

std::unique_ptr<Stream> SimNode::Thread::Dial(const NodeInfo& to, uint16_t number) {
  if (to.id != node.self_.id) {
    return node.network_.Connect(node.host_, loop,
                                 {std::stoi(to.peer_host), to.peer_port - 1 + number});
  }
  Lane& target = *node.lanes_.at(number);
  auto [ours, theirs] = MakePipe(loop, target.loop);
  target.loop.Post(
      [&target, end = std::move(theirs)]() mutable { target.worker->Accept(std::move(end)); });
  return std::move(ours);
}

SimNode::SimNode(SimScheduler& scheduler, SimNetwork& network, SimMapService* maps,
                 const SimOptions& options, int host, FakeDisk* disk)
    : scheduler_(scheduler),
      network_(network),
      options_(options),
      host_(host),
      disk_(disk),
      self_{.name = (disk != nullptr ? "n" : "p") + std::to_string(host),
            .peer_host = std::to_string(host),
            .peer_port = static_cast<uint16_t>(options.first_peer_port + 1),
            .workers = static_cast<uint16_t>(options.workers)},
      clock_(scheduler),
      memory_(options.memory_bytes),
      main_thread_(scheduler, &clock_, self_.name),
      map_thread_(scheduler, self_.name),
      copy_thread_(scheduler, self_.name),
      watch_thread_(std::make_unique<Thread>(*this)),
      store_(maps != nullptr ? maps->Connect(host, map_thread_)
                             : MakeFileMapStore(*disk, std::string(kDirectory) + "/map")),
      keeper_(*store_, map_thread_, [this](const auto& map) { Publish(map); }),
      server_(new ServerInfo{.memory = memory_,
                             .keeper = keeper_,
                             .role = disk != nullptr ? "node" : "proxy",
                             .threads = options.workers,
                             .request_timeout = options.request_timeout,
                             .output_pause_bytes = options.output_pause_bytes,
                             .input_limit_bytes = options.input_limit_bytes}) {
  clock_.least_period = options.least_timer_period;
  if (options.drift_per_mille > 0) {
    // Mostly at one extreme or the other, where leases are at their tightest.
    const int64_t drift =
        scheduler.OneIn(3) ? scheduler.Below(options.drift_per_mille) : options.drift_per_mille;
    clock_.per_mille += scheduler.OneIn(2) ? drift : -drift;
    clock_.ahead = scheduler.UpTo(std::chrono::hours(24));
  }
  server_->started_at = clock_.Now();
}

SimNode::~SimNode() {
  network_.StopListening(host_);
  // Every loop outlives every pipe, whose ends post to each other's loops as they close.
  StopThreads();
  for (const auto& lane : lanes_) {
    lane->worker.reset();
    lane->router.reset();
  }
}

void SimNode::StopThreads() {
  watch_thread_->loop.Stop();
  for (const auto& lane : lanes_) lane->loop.Stop();
  map_thread_.Stop();
  copy_thread_.Stop();
  for (const auto& lane : lanes_) {
    for (auto* each : {&lane->log_thread, &lane->load_threads, &lane->cut_thread}) each->Stop();
  }
}

std::unique_ptr<StoreFactory> SimNode::MakeStores() const {
  const std::string directory = DataDirectory::StoresIn(kDirectory);
  if (options_.lightweight) return MakeSimStores(*disk_, directory, options_.store_events);
  return MakeRocksStores(
      directory,
      {.memory_bytes = memory_.store_bytes(), .env = disk_->env(), .tidy_after = std::nullopt});
}

absl::Status SimNode::Join() {
  if (disk_ == nullptr) return absl::OkStatus();
  if (!data_) {
    RIDGE_ASSIGN_OR_RETURN(data_, DataDirectory::Open(*disk_, kDirectory, MakeStores(),
                                                      {.segment_bytes = options_.segment_bytes,
                                                       .budget_bytes = options_.log_budget_bytes}));
  }
  RIDGE_ASSIGN_OR_RETURN(const ShardMap joined, data_->Join(*store_, self_, options_.plan));
  self_ = *joined.FindNode(self_.name);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const ShardMap>> SimNode::ReadMap() {
  RIDGE_ASSIGN_OR_RETURN(std::optional<ShardMap> map, store_->ReadNewer(0));
  return std::make_shared<const ShardMap>(std::move(map).value());
}

absl::Status SimNode::Serve(const std::shared_ptr<const ShardMap>& map) {
  std::vector<Shards> shards;
  if (data_) {
    const size_t cache_bytes = std::min(options_.max_cache_bytes, options_.memory_bytes / 2);
    RIDGE_ASSIGN_OR_RETURN(shards, data_->Recover(*map, self_, cache_bytes));
  }
  for (uint16_t number = 0; number < self_.workers; ++number) {
    Lane& lane = *lanes_.emplace_back(std::make_unique<Lane>(*this));
    lane.router->MapChanged(map);
    network_.Listen({host_, kFirstClientPort + number}, lane.loop,
                    [&lane](auto stream) { lane.router->Accept(std::move(stream)); });
    if (!data_) continue;
    const WorkerContext context{.node = self_,
                                .number = number,
                                .loop = lane.loop,
                                .dialer = lane,
                                .keeper = keeper_,
                                .data = *data_,
                                .log = data_->log(),
                                .memory = memory_,
                                .log_thread = lane.log_thread,
                                .load_threads = lane.load_threads,
                                .cut_thread = lane.cut_thread,
                                .copy_thread = copy_thread_,
                                .replace_after = options_.replace_after,
                                .max_dirty_bytes = options_.max_dirty_bytes,
                                .max_cache_bytes = options_.max_cache_bytes};
    lane.worker.emplace(context, std::move(shards[number]), map);
    lane.loop.Post([] {});  // The turn that ends its start.
    network_.Listen({host_, options_.first_peer_port + number}, lane.loop,
                    [&lane](auto stream) { lane.worker->Accept(std::move(stream)); });
  }
  if (data_ && options_.plan.expect > 1) MeetPeers(map);
  keeper_.Start(map);
  if (options_.plan.expect > 1) map_watch_ = store_->Watch([this] { keeper_.Poke(); });
  keeper_ticker_ = main_thread_.Every(MapKeeper::kTickEvery, [this] { keeper_.Tick(); });
  return absl::OkStatus();
}

void SimNode::MeetPeers(const std::shared_ptr<const ShardMap>& map) {
  watch_ = std::make_unique<PeerWatch>(
      watch_thread_->loop, *watch_thread_, self_.id, map, [this](const SilentNodes& silent) {
        for (const auto& lane : lanes_) {
          lane->loop.Post([&lane = *lane, silent] { lane.worker->PeersChanged(silent); });
        }
      });
  network_.Listen({host_, options_.first_peer_port + kWatchNumber}, watch_thread_->loop,
                  [this](auto stream) { watch_->Accept(std::move(stream)); });
}

void SimNode::Publish(const std::shared_ptr<const ShardMap>& map) {
  for (const auto& lane : lanes_) {
    lane->loop.Post([&lane = *lane, map] {
      if (lane.worker) lane.worker->MapChanged(map);
      lane.router->MapChanged(map);
    });
  }
  if (watch_) watch_thread_->loop.Post([this, map] { watch_->MapChanged(map); });
}

int64_t SimNode::sessions() const { return server_->clients; }

uint64_t SimNode::repeated_replies() const {
  uint64_t total = 0;
  for (const auto& lane : lanes_) total += lane->worker ? lane->worker->repeated_replies() : 0;
  return total;
}

Shard* SimNode::FindCopy(CopyId copy) const {
  for (const auto& lane : lanes_) {
    for (const auto& shard : lane->worker->shards()) {
      if (shard->copy() == copy) return shard.get();
    }
  }
  return nullptr;
}

}  // namespace ridge
