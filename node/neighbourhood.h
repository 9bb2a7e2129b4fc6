#pragma once

#include <memory>

#include "node/peer_watch.h"
#include "node/replication/copy_state.h"
#include "node/worker_context.h"

namespace ridge {

// The world around one worker's replicas.
class Neighbourhood final : public Surroundings {
 public:
  static constexpr Duration kHandoverEvery{100};

  explicit Neighbourhood(const WorkerContext& context) : context_(context) {}

  void MapChanged(std::shared_ptr<const ShardMap> map);
  void PeersChanged(SilentNodes silent) { silent_ = std::move(silent); }

  std::optional<Instant> SilentSince(NodeId node) const override;
  Duration replace_after() const override { return context_.replace_after; }
  std::optional<NodeId> FindSpareNode(const ShardConfig& shard) const override;
  bool TakeHandoverTurn(Instant now) override;
  LogIndex LoggedAfter(CopyId copy) const override { return context_.log.LoggedAfter(copy); }
  size_t window_bytes() const override;

 private:
  const WorkerContext& context_;
  std::shared_ptr<const ShardMap> map_;
  size_t learners_ = 0;  // Of the shards that the worker leads.
  SilentNodes silent_;
  Instant next_handover_;
};

}  // namespace ridge
