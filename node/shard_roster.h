#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <set>
#include <vector>

#include "node/shard.h"
#include "node/shipping/checkpoint_fetcher.h"
#include "node/worker_context.h"

namespace ridge {

// The copies that one worker holds, kept in step with the map. It opens new ones, gives up those
// that the map has dropped, and reopens those whose hot tier has diverged or whose files have been
// fetched. The disk's part is done on the copy thread.
class ShardRoster {
 public:
  class Owner : public ShardHost {
   public:
    // shards() may have changed, or the map has.
    virtual void ShardsChanged() = 0;
  };

  static constexpr Duration kRetryAfter{1000};

  // `recovered` are attached by the first MapChanged.
  ShardRoster(const WorkerContext& context, Shards recovered, Surroundings& world, Owner& owner);

  const Shards& shards() const { return shards_; }
  // Null if it is not open.
  Shard* Find(CopyId copy) const {
    const auto found = by_copy_.find(copy);
    return found == by_copy_.end() ? nullptr : found->second;
  }
  std::string ProgressOf(CopyId copy) const { return fetcher_.ProgressOf(copy); }

  void MapChanged(const std::shared_ptr<const ShardMap>& map);
  void Tick();

 private:
  bool IsPlacedHere(const Shard& shard) const;
  void Admit(Instant now);
  void Retire(Shard& shard);
  void FollowPrimary(Shard& shard);
  void FilesFetched(CopyId copy);
  std::vector<ShardConfig> FindMissing() const;
  void Rearrange();

  const WorkerContext& context_;
  Surroundings& world_;
  Owner& owner_;
  std::shared_ptr<const ShardMap> map_;
  Shards shards_;
  absl::flat_hash_map<CopyId, Shard*> by_copy_;
  Shards arriving_;
  Shards retired_;  // Until nobody else has a share in them.
  uint64_t last_life_;

  CheckpointFetcher fetcher_;
  std::set<CopyId> fetching_;
  std::set<CopyId> fetched_;

  bool due_ = false;   // The copy thread may have something to do.
  bool busy_ = false;  // It is doing it.
  Instant retry_at_;
  absl::Status last_failure_;
};

}  // namespace ridge
