#include "tests/support/sim_cluster.h"

#include <algorithm>

#include "base/logging.h"
#include "cluster/file_map_store.h"
#include "cluster/shard_change.h"

namespace ridge {

SimCluster::SimCluster(const SimOptions& options, SimDisks disks)
    : options_(options),
      scheduler_(options.seed, options.usual_delay),
      network_(scheduler_, options.chops),
      disks_(std::move(disks)),
      nodes_(size()) {
  SetLogLevel(Severity::kError);  // Lost links are routine here.
  while (std::ssize(disks_) < (size() == 1 ? 1 : size() + 1)) {
    disks_.push_back(std::make_unique<FakeDisk>());
  }
}

std::unique_ptr<MapStore> SimCluster::OpenMap() {
  return MakeFileMapStore(*disks_.back(), std::string(SimNode::kDirectory) + "/map");
}

absl::Status SimCluster::ReadMap() {
  RIDGE_ASSIGN_OR_RETURN(std::optional<ShardMap> map, OpenMap()->ReadNewer(0));
  map_ = std::make_shared<const ShardMap>(std::move(map).value());
  for (const auto& each : nodes_) {
    if (each) each->MapChanged(map_);
  }
  return absl::OkStatus();
}

absl::Status SimCluster::Start() {
  std::vector<int> down;
  for (int number = 0; number < size(); ++number) {
    if (!nodes_[number]) down.push_back(number);
  }
  absl::Status status = StartNodes(down);
  if (!status.ok()) {
    for (const int number : down) nodes_[number].reset();
  }
  return status;
}

absl::Status SimCluster::StartNodes(const std::vector<int>& numbers) {
  for (const int number : numbers) {
    nodes_[number] = std::make_unique<SimNode>(scheduler_, network_, options_, number);
    RIDGE_RETURN_IF_ERROR(node(number).Join(disk(number), *OpenMap()));
  }
  RIDGE_RETURN_IF_ERROR(ReadMap());
  for (const int number : numbers) RIDGE_RETURN_IF_ERROR(node(number).Serve(map_));
  return absl::OkStatus();
}

void SimCluster::Crash(int number, Loss loss) {
  // Taken first: what the stores write as they close is no part of a crash.
  std::unique_ptr<FakeDisk> left = disk(number).AfterPowerCut(loss, scheduler_.Below(UINT64_MAX));
  nodes_[number].reset();
  disks_[number] = std::move(left);
}

void SimCluster::CrashAll(Loss loss) {
  for (int number = 0; number < size(); ++number) Crash(number, loss);
}

absl::Status SimCluster::PassPrimariesOn() {
  ShardMap next = *map_;
  for (ShardConfig shard : map_->shards) {
    std::ranges::rotate(shard.homes, shard.homes.begin() + 1);
    ApplyDraft(next, WithPrimary(shard, shard.homes.front()));
  }
  RIDGE_RETURN_IF_ERROR(OpenMap()->CompareAndSwap(next).status());
  RIDGE_RETURN_IF_ERROR(ReadMap());
  scheduler_.RunFor(10 * options_.usual_delay);  // Until every loop has had a turn.
  return absl::OkStatus();
}

std::string SimCluster::KeyIn(int shard, int ordinal) const {
  for (int attempt = 0;; ++attempt) {
    std::string key = fmt::format("key{}.{}", ordinal, attempt);
    if (map_->shards.at(shard).slots.Contains(SlotOf(key))) return key;
  }
}

std::vector<std::string> SimCluster::LogFiles(int number, std::string_view suffix) {
  const std::string directory = std::string(SimNode::kDirectory) + "/log/";
  const absl::StatusOr<std::vector<std::string>> names = disk(number).List(directory);
  std::vector<std::string> paths;
  for (const std::string& name : names.value()) {
    if (name.ends_with(suffix)) paths.push_back(directory + name);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace ridge
