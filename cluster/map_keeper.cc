#include "cluster/map_keeper.h"

#include <algorithm>
#include <iterator>

#include "base/logging.h"

namespace ridge {
namespace {

constexpr int kTicksPerRead = 10;

// An old map that is put back gets a new version, and would have current copies dropped.
bool HasGoneBack(const ShardMap& known, const ShardMap& next) {
  const auto is_older = [&](const ShardConfig& shard) {
    const ShardConfig& now = next.ShardOf(shard.slots.first);
    return now.id == shard.id && now.revision < shard.revision;
  };
  return next.last_epoch < known.last_epoch || next.next_id < known.next_id ||
         std::ranges::any_of(known.shards, is_older);
}

}  // namespace

void MapKeeper::Start(std::shared_ptr<const ShardMap> map) {
  thread_.Post([this, map = std::move(map)] {
    map_ = map;
    Step();
  });
}

void MapKeeper::Propose(Edit edit, Task done) {
  {
    const std::lock_guard lock(mutex_);
    proposed_.push_back({std::move(edit), std::move(done)});
  }
  // A store that is down is tried once a tick, however many ask.
  if (!failing_) Poke();
}

void MapKeeper::Poke() {
  if (!step_due_.exchange(true)) thread_.Post([this] { Step(); });
}

void MapKeeper::Tick() {
  if (++ticks_ % kTicksPerRead == 0 || failing_) Poke();
}

void MapKeeper::Step() {
  step_due_ = false;
  absl::Status status = Read();
  {
    const std::lock_guard lock(mutex_);
    unsent_ = std::exchange(proposed_, {});
  }
  if (status.ok()) status = Write();
  // Their proposers can go on as before, which keeps shards serving while the store is down.
  Finish(unsent_);

  if (absl::IsAborted(status)) return Poke();
  if (failing_.exchange(!status.ok()) == !status.ok()) return;
  if (status.ok()) {
    Log(Severity::kInfo, "the map store answers again");
    return Poke();  // For what was proposed during this step.
  }
  Log(Severity::kWarning, "no failover is possible until the map store answers: {}",
      MessageOf(status));
}

absl::Status MapKeeper::Read() {
  RIDGE_ASSIGN_OR_RETURN(std::optional<ShardMap> newer, store_.ReadNewer(map_->version));
  if (!newer) return absl::OkStatus();
  if (newer->cluster_id != map_->cluster_id) {
    return absl::FailedPreconditionError(
        fmt::format("the map at {} is now that of another cluster; restore it", store_.url()));
  }
  if (HasGoneBack(*map_, *newer)) {
    return absl::FailedPreconditionError(fmt::format(
        "the map at {} has been replaced by an older one; restore the latest", store_.url()));
  }
  map_ = std::make_shared<const ShardMap>(*std::move(newer));
  publish_(map_);
  return absl::OkStatus();
}

absl::Status MapKeeper::Write() {
  // A store that can be read but takes no writes must not leave ever more proposals undecided.
  if (!failing_ || undecided_.empty()) {
    std::ranges::move(unsent_, std::back_inserter(undecided_));
    unsent_.clear();
  }
  if (undecided_.empty()) return absl::OkStatus();
  ShardMap next = *map_;
  bool changed = false;
  for (Proposal& each : undecided_) changed |= each.edit(next);
  // Only a newer version keeps a write with no answer from landing.
  if (changed || written_over_ == map_->version) {
    written_over_ = map_->version;
    RIDGE_ASSIGN_OR_RETURN(next.version, store_.CompareAndSwap(next));
    map_ = std::make_shared<const ShardMap>(std::move(next));
    publish_(map_);
  }
  Finish(undecided_);
  return absl::OkStatus();
}

void MapKeeper::Finish(std::vector<Proposal>& proposals) {
  for (Proposal& each : std::exchange(proposals, {})) each.done();
}

}  // namespace ridge
