#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <set>

#include "tests/chaos/tally.h"
#include "tests/support/sim_cluster.h"
#include "tests/support/sim_store.h"

namespace ridge::chaos {

// The cluster of one run, in the shape that its seed gives, and the record of what it has done.
//
// A cut takes time for each slot of its shard. So the keys are in shards of a few slots, and one
// idle shard has all the others.
class Stage final : private SimStoreEvents {
 public:
  static constexpr int kBusySlots = 4;

  // Starts the nodes and the proxy. With `traces`, it prints what happens.
  Stage(uint64_t seed, bool traces);

  // One of `choices`.
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[scheduler.Below(choices.size())];
  }
  template <typename... Values>
  void Trace(fmt::format_string<Values...> format, Values&&... values) {
    if (traces_) Print(fmt::format(format, std::forward<Values>(values)...));
  }
  bool traces() const { return traces_; }
  void Print(std::string_view line);

  // The nodes and the proxy.
  int processes() const { return cluster.size() + 1; }
  // `listener` hears of each change to a shard.
  using Listener = std::function<void(const ShardConfig& before, const ShardConfig& after)>;
  void OnChange(Listener listener) { listeners_.push_back(std::move(listener)); }
  // With what the processes that are still up have counted.
  Tally FinalTally();

  SimCluster cluster;
  SimScheduler& scheduler = cluster.scheduler();
  Tally tally;
  std::set<ShardId> damaged_shards;  // Some copy's store has been, at some time.

 private:
  void Form();
  void MapChanged(const ShardMap& before, const ShardMap& after);
  void ShardChanged(const ShardConfig& before, const ShardConfig& after);

  void Committed() override { ++tally[Count::kCuts]; }
  void Adopted(CopyId copy) override;
  void Reopened() override { ++tally[Count::kReopenedCopies]; }

  const bool traces_;
  const Instant began_ = scheduler.Now();
  bool decodes_maps_ = false;
  std::set<CopyId> adopted_;  // And not in sync since.
  std::vector<Listener> listeners_;
};

}  // namespace ridge::chaos
