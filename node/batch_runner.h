#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "node/batch_run.h"
#include "node/cold_loader.h"
#include "node/worker_context.h"

namespace ridge {

// Owns a worker's unfinished batches, and moves each along when a load or a commit lets it.
class BatchRunner {
 public:
  BatchRunner(const WorkerContext& context, Intake& intake, CacheKeeper& cache,
              std::function<WorkerReport()> report);

  // Called before the first batch, and whenever the map or the worker's shards change. It holds a
  // share in each until the next call. One that has gone counts as deposed.
  void MapChanged(const ShardMap& map, const Shards& shards);
  // `shard` will not serve in its epoch again. The answers held for it are dropped, since its
  // indexes may commit with other contents; routers take their requests back when they learn of
  // the next epoch. Not called during a pass.
  void Deposed(const Shard& shard);

  // Answers go to `link`. Returns false if the batch is malformed.
  bool Receive(Link& link, std::string_view batch);
  bool Withdraw(const Link& link, std::string_view batch_id);
  bool Confirm(std::string_view floors);
  // Its batches get no more answers, and what they have parked never runs.
  void LinkClosed(const Link& link);
  void Wake(uint64_t serial);
  // Tries the batches again that wait for memory.
  void Tick();

  void RefuseNewRequests() { shared_.taking_requests = false; }
  uint64_t repeated_replies() const { return shared_.repeated_replies; }
  bool idle() const { return runs_.empty(); }

 private:
  using Runs = absl::flat_hash_map<uint64_t, std::unique_ptr<BatchRun>>;

  void BeforePass();
  void AfterPass(Runs::iterator run);
  void Resume(uint64_t serial, ColdLoad& loaded);
  void ReleaseWoken();

  const WorkerContext& context_;
  BatchContext shared_;
  Runs runs_;
  uint64_t last_serial_ = 0;
  std::vector<uint64_t> woken_;
  std::vector<uint64_t> short_of_memory_;
  ColdLoader loader_;
  EndOfTurn release_;
};

}  // namespace ridge
