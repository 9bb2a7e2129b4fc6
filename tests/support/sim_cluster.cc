#include "tests/support/sim_cluster.h"

#include <algorithm>
#include <stdexcept>

#include "base/logging.h"
#include "cluster/file_map_store.h"
#include "cluster/shard_change.h"
#include "tests/support/sim_client.h"

namespace ridge {
namespace {

constexpr Duration kAskStatusEvery{50};

bool HasMapDisk(const SimOptions& options) {
  return options.plan.expect > 1 && !options.lightweight;
}

SimDisks Completed(SimDisks disks, const SimOptions& options) {
  while (std::ssize(disks) < options.plan.expect + (HasMapDisk(options) ? 1 : 0)) {
    disks.push_back(std::make_unique<FakeDisk>());
  }
  return disks;
}

}  // namespace

SimCluster::SimCluster(const SimOptions& options, SimDisks disks)
    : options_(options),
      scheduler_(options.seed, options.usual_delay),
      network_(scheduler_, options.chops),
      disks_(Completed(std::move(disks), options)),
      maps_(scheduler_, network_,
            HasMapDisk(options) ? MakeFileMapStore(*disks_.back(), "/map") : nullptr),
      nodes_(size() + 1) {
  SetLogLevel(Severity::kError);  // Lost links are routine here.
}

absl::Status SimCluster::Start() {
  std::vector<int> down;
  for (int number = 0; number < size(); ++number) {
    if (!IsUp(number)) down.push_back(number);
  }
  return StartNodes(down);
}

SimNode& SimCluster::Launch(int number) {
  RIDGE_CHECK(!IsUp(number));
  nodes_[number] =
      std::make_unique<SimNode>(scheduler_, network_, size() > 1 ? &maps_ : nullptr, options_,
                                number, number == proxy() ? nullptr : &disk(number));
  return node(number);
}

absl::Status SimCluster::StartNodes(const std::vector<int>& numbers) {
  absl::Status status = TakeStartSteps(numbers);
  if (!status.ok()) {
    for (const int number : numbers) nodes_[number].reset();
  }
  return status;
}

absl::Status SimCluster::TakeStartSteps(const std::vector<int>& numbers) {
  for (const int number : numbers) RIDGE_RETURN_IF_ERROR(Launch(number).Join());
  for (const int number : numbers) {
    RIDGE_ASSIGN_OR_RETURN(const auto map, node(number).ReadMap());
    if (size() == 1) lone_map_ = *map;
    RIDGE_RETURN_IF_ERROR(node(number).Serve(map));
  }
  return absl::OkStatus();
}

void SimCluster::Crash(int number, Loss loss) {
  if (number == proxy()) return nodes_[number].reset();
  // Taken first: what the stores write as they close is no part of a crash.
  std::unique_ptr<FakeDisk> left = disk(number).AfterPowerCut(loss, scheduler_.Below(UINT64_MAX));
  nodes_[number].reset();
  disks_[number] = std::move(left);
}

void SimCluster::CrashAll(Loss loss) {
  for (int number = 0; number < size(); ++number) Crash(number, loss);
}

void SimCluster::AwaitStatus(absl::FunctionRef<bool()> also) {
  int asked = 0;
  while (!IsServing(asked)) ++asked;
  SimClient client(*this, asked);
  const Instant give_up = scheduler_.Now() + std::chrono::minutes(1);
  while (true) {
    const std::string status = client.Call("RIDGE STATUS");
    const std::string wanted = fmt::format(R"({{"healthy":true,"map_version":{},)", map().version);
    if (status.starts_with(wanted) && also()) return;
    if (scheduler_.Now() > give_up) throw std::runtime_error("the cluster stays at " + status);
    scheduler_.RunFor(kAskStatusEvery);
  }
}

void SimCluster::AwaitHealthy() {
  AwaitStatus([] { return true; });
}

void SimCluster::AwaitPrimariesHome() {
  AwaitStatus([this] {
    return std::ranges::all_of(
        map().shards, [](const ShardConfig& shard) { return shard.primary() == shard.homes[0]; });
  });
}

absl::Status SimCluster::PassPrimariesOn() {
  AwaitPrimariesHome();
  if (options_.plan.copies == 1) return absl::OkStatus();
  ShardMap next = map();
  for (ShardConfig shard : map().shards) {
    std::ranges::rotate(shard.homes, shard.homes.begin() + 1);
    ApplyDraft(next, shard);
  }
  RIDGE_RETURN_IF_ERROR(maps_.Write(next).status());
  AwaitPrimariesHome();
  return absl::OkStatus();
}

std::string SimCluster::KeyIn(int shard, int ordinal) const {
  for (int attempt = 0;; ++attempt) {
    std::string key = fmt::format("key{}.{}", ordinal, attempt);
    if (map().shards.at(shard).slots.Contains(SlotOf(key))) return key;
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
