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
  // Why the shard is not served with all its copies in sync; empty if it is.
  std::string ProblemOf(const ShardConfig& shard) const;
  // No copy that answers can be shown to have every acknowledged write, so it stays down until
  // another returns or an operator accepts the loss.
  bool IsStranded(const ShardConfig& shard) const;

 private:
  const std::string& NameOf(const CopyConfig& copy) const {
    return map_->FindNode(copy.node)->name;
  }
  std::string ProblemOfInSync(const ShardConfig& shard) const;
  std::string ProblemOfLearners(const ShardConfig& shard) const;

  std::shared_ptr<const ShardMap> map_;
  absl::flat_hash_set<NodeId> down_;
  absl::flat_hash_set<NodeId> heard_;  // On any worker.
  absl::flat_hash_map<std::pair<ShardId, NodeId>, CopyReport> copies_;
};

}  // namespace ridge
