#include "tests/support/sim_map_service.h"

#include "base/logging.h"

namespace ridge {
namespace {

struct Watching final : Subscription {
  std::shared_ptr<Task> on_change;
};

absl::Status NoAnswer() { return absl::UnavailableError("the simulated map store is silent"); }

}  // namespace

class SimMapService::Client final : public MapStore {
 public:
  Client(SimMapService& service, int host, SimExecutor& thread)
      : service_(service),
        scheduler_(service.scheduler_),
        thread_(thread),
        there_(service.network_.route(host, kHost)),
        back_(service.network_.route(kHost, host)),
        watcher_{host},
        seen_(service.versions_.size() - 1) {}

  // A call runs within one event. To let keepers race all the same, a read may have begun earlier.
  absl::StatusOr<std::optional<ShardMap>> ReadNewer(uint64_t known_version) override {
    if (there_.RefusesAt(scheduler_.Now())) return NoAnswer();
    if (!Await(DrawDelay(there_) + DrawDelay(back_))) return NoAnswer();
    const Instant begun = scheduler_.Now() - scheduler_.DrawDelay() - DrawDelay(back_);
    const std::vector<Version>& versions = service_.versions_;
    size_t found = versions.size() - 1;
    const size_t earliest = known_version == 0 ? found : seen_;
    seen_ = found;
    while (found > earliest && versions[found].written_at > begun) --found;
    if (found < seen_) service_.Notify(watcher_);
    const ShardMap& map = *versions[found].map;
    return map.version > known_version ? std::optional(map) : std::nullopt;
  }

  absl::StatusOr<uint64_t> CompareAndSwap(const ShardMap& map) override {
    if (there_.RefusesAt(scheduler_.Now())) return NoAnswer();
    const Duration there = DrawDelay(there_);
    if (Await(there + DrawDelay(back_))) {
      absl::StatusOr<uint64_t> version = service_.Write(map);
      seen_ = service_.versions_.size() - 1;
      return version;
    }
    if (scheduler_.OneIn(4)) return NoAnswer();
    ++service_.late_writes_;
    scheduler_.After(there, [&service = service_, map] {
      --service.late_writes_;
      service.Write(map).IgnoreError();
    });
    return NoAnswer();
  }

  std::unique_ptr<Subscription> Watch(Task on_change) override {
    auto watching = std::make_unique<Watching>();
    watcher_.on_change = watching->on_change = std::make_shared<Task>(std::move(on_change));
    service_.watchers_.push_back(watcher_);
    return watching;
  }

  std::string url() const override { return "simulated://map"; }

 private:
  Duration DrawDelay(const SimRoute& route) {
    if (!route.BlockedAt(scheduler_.Now())) return route.DrawDelay(scheduler_);
    return kTimeout + scheduler_.UpTo(route.blocked_until - scheduler_.Now());
  }

  // Returns whether the answer comes in time.
  bool Await(Duration round_trip) {
    thread_.Block(std::min(round_trip, kTimeout));
    return round_trip < kTimeout;
  }

  SimMapService& service_;
  SimScheduler& scheduler_;
  SimExecutor& thread_;
  const SimRoute& there_;
  const SimRoute& back_;
  Watcher watcher_;
  size_t seen_;  // The position of the version that was the newest at its last answer.
};

SimMapService::SimMapService(SimScheduler& scheduler, SimNetwork& network,
                             std::unique_ptr<MapStore> durable)
    : scheduler_(scheduler), network_(network), durable_(std::move(durable)) {
  const ShardMap map = durable_ ? durable_->ReadNewer(0).value().value_or(ShardMap()) : ShardMap();
  versions_.push_back({std::make_shared<const ShardMap>(map)});
}

absl::StatusOr<uint64_t> SimMapService::Write(ShardMap map) {
  const ShardMap& before = *newest();
  if (map.version != before.version) return absl::AbortedError("the map has changed");
  map.version = durable_ ? durable_->CompareAndSwap(map).value() : map.version + 1;
  versions_.push_back({std::make_shared<const ShardMap>(std::move(map)), scheduler_.Now()});
  std::erase_if(watchers_, [](const Watcher& each) { return each.on_change.expired(); });
  for (const Watcher& watcher : watchers_) Notify(watcher);
  if (observer_) observer_(before, *newest());
  return newest()->version;
}

void SimMapService::Notify(const Watcher& watcher) {
  const SimRoute& route = network_.route(kHost, watcher.host);
  if (route.BlockedAt(scheduler_.Now())) return;
  scheduler_.After(route.DrawDelay(scheduler_), [weak = watcher.on_change] {
    if (const std::shared_ptr<Task> on_change = weak.lock()) (*on_change)();
  });
}

std::unique_ptr<MapStore> SimMapService::Connect(int host, SimExecutor& thread) {
  return std::make_unique<Client>(*this, host, thread);
}

}  // namespace ridge
