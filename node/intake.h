#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "node/cache_keeper.h"

namespace ridge {

// Whether one worker's memory and disk have room for a write. Without, the write waits if room is
// on its way, and gets an error if that takes an operator.
class Intake {
 public:
  // The disk's reserve covers a write of this size.
  static constexpr size_t kSmallBytes = size_t{1} << 20;

  Intake(const WorkerContext& context, const Shards& shards, const CacheKeeper& cache)
      : context_(context), shards_(shards), cache_(cache) {}

  // Called before each run of commands.
  void Refresh();
  // Effects of this size were made.
  void Took(size_t bytes) { room_ -= static_cast<int64_t>(bytes); }

  // `shard` is serving. `growth` is the size of a command that may add data, and otherwise 0.
  bool Takes(const Shard& shard, size_t growth) const {
    return room_ > 0 && takes_any_ && HasDiskFor(growth) && shard.trouble().ok() &&
           shard.CanCommit();
  }
  bool HasDiskFor(size_t growth) const { return growth <= max_growth_; }
  // What a read of serving `shard` waits for will commit, even the deletion of an expired key.
  bool Commits(const Shard& shard) const { return disk_ != DiskRoom::kNone && shard.CanCommit(); }
  // The reply to a command that `shard` cannot take and that is not worth waiting with.
  std::optional<std::string> ErrorFor(const Shard& shard, bool writes, size_t growth) const;
  // An entry from a primary may use the reserves of disk and memory, since to drop it stalls its
  // shard.
  bool TakesEntry(const Shard& shard) const {
    return LogHasRoom() && !cache_.overflowing() && shard.trouble().ok() &&
           shard.unapplied_bytes() <= std::min(Shard::kMaxTailBytes, context_.transit_share());
  }
  // Why `shard` takes no writes, if this is the cause. Otherwise empty.
  std::string ProblemOf(const Shard& shard) const;

 private:
  bool LogHasRoom() const;

  const WorkerContext& context_;
  const Shards& shards_;
  const CacheKeeper& cache_;
  int64_t room_ = 0;  // For effects that have not committed.
  DiskRoom disk_ = DiskRoom::kPlenty;
  bool takes_any_ = true;
  size_t max_growth_ = 0;
};

// The reply to a command that `shard` cannot run, since its store has failed with `status`.
std::string StoreError(const Shard& shard, const absl::Status& status);

}  // namespace ridge
