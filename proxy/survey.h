#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <memory>
#include <string>

#include "cluster/worker_report.h"
#include "proxy/fan_out.h"

namespace ridge {

// What every worker of the cluster says at about one moment.
class Survey {
 public:
  // Asks them all, as a step of `fan_out`. A worker that does not answer soon counts as down.
  static void Take(FanOut& fan_out, absl::AnyInvocable<void(const Survey&)> done);

  const ShardMap& map() const { return *map_; }
  bool IsUp(NodeId node) const { return !down_.contains(node); }
  // Null if its worker did not answer.
  const CopyReport* Find(const ShardConfig& shard, NodeId node) const;
  // Why the shard takes no writes; empty if it does.
  std::string ProblemOf(const ShardConfig& shard) const;

 private:
  std::shared_ptr<const ShardMap> map_;
  absl::flat_hash_set<NodeId> down_;
  absl::flat_hash_map<std::pair<ShardId, NodeId>, CopyReport> copies_;
};

}  // namespace ridge
