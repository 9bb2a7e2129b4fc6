#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "node/cache_keeper.h"
#include "node/intake.h"
#include "node/store/row_reader.h"

namespace ridge {

// Deletes a worker's expired keys and fields when nobody reads them. Cached keys come from the hot
// tier's index. Cold ones are found by the store's deadline index and loaded, after which they are
// cached keys like any other; so a deadline that was extended meanwhile is never missed.
class Expirer {
 public:
  Expirer(const WorkerContext& context, const Shards& shards, Intake& intake, CacheKeeper& cache)
      : context_(context), intake_(intake), cache_(cache), shards_(shards) {}

  void ShardsChanged();
  // Starts on what is due, in steps between which clients get their turn.
  void Tick();

 private:
  bool MayWrite(const Shard& shard) const;
  void ReclaimCached();
  bool ReclaimSome(Shard& shard);
  size_t ReclaimFields(Shard& shard, int database, UnixMs now);
  void LoadNext();
  void Load(const std::shared_ptr<Shard>& shard, std::vector<DeadlineCursor> cursors, UnixMs now);
  void Loaded(Shard& shard, StoreView view, const std::vector<DeadlineCursor>& asked,
              const absl::StatusOr<DueKeys>& due);
  UnixMs NowIn(Shard& shard) const;

  const WorkerContext& context_;
  Intake& intake_;
  CacheKeeper& cache_;
  const Shards& shards_;
  absl::flat_hash_map<CopyId, Instant> next_load_;
  absl::flat_hash_map<CopyId, Instant> fields_wait_until_;  // For a load, or after a failed one.
  size_t next_to_reclaim_ = 0;
  size_t next_to_load_ = 0;
  bool reclaiming_ = false;
  bool loading_ = false;  // One load at a time, so that clients' loads keep the disk.
};

}  // namespace ridge
