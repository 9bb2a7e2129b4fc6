#pragma once

#include <list>
#include <optional>

#include "node/cache_keeper.h"

namespace ridge {

// Writes `cut` to the store of `shard`, and tells `log`. Blocks.
absl::Status StoreCut(const Cut& cut, const Shard& shard, NodeLog& log);

// Decides when a worker's shards are cut, and sees each cut through: freeze, wait for its index to
// commit, write in the background, thaw. It cuts as late as the budgets allow, so that a cut
// absorbs many writes to a key, and one shard at a time, so that few records are frozen.
class Cutter {
 public:
  // How long a cut that is not committing holds up the other shards' cuts.
  static constexpr Duration kCommitPatience{20};
  // How long a shard that cannot cut may hold a segment before the segment is thinned.
  static constexpr Duration kThinAfter{1000};
  static constexpr Duration kRetryAfter{1000};
  static constexpr Duration kComplainEvery{60'000};
  // So that disk space comes back, a shard is cut this long after its last write, or its first
  // deletion of a stored row.
  static constexpr Duration kSettleAfter{20'000};

  Cutter(const WorkerContext& context, const Shards& shards, const CacheKeeper& cache)
      : context_(context), shards_(shards), cache_(cache) {}

  void ShardsChanged();
  // Takes the next step, if one is due.
  void Tick();
  // As Tick, but cheap enough for every turn.
  void Poll() {
    if (!busy_ && !frozen_.empty()) Tick();
  }

 private:
  struct Frozen {
    std::shared_ptr<Shard> shard;
    Cut cut;
    Instant since;
    Instant retry_at;  // After a failure. Meanwhile the shard counts as stuck.
    bool writing = false;
  };

  struct Settling {
    const Shard* shard;
    LogIndex executed = 0;
    Instant since;
  };

  bool IsFrozen(const Shard& shard) const;
  void Freeze(Shard& shard, Instant now);
  bool FreeOldestSegment(Instant now);
  bool LimitDirtyMemory(Instant now);
  void Settle(Instant now);
  void Write(std::list<Frozen>::iterator frozen);
  void Finish(std::string_view what, const absl::Status& status, Instant& retry_at);

  const WorkerContext& context_;
  const Shards& shards_;
  const CacheKeeper& cache_;
  std::vector<Settling> settling_;  // For each shard.
  std::list<Frozen> frozen_;
  bool busy_ = false;  // The cut thread has a step of ours.
  Instant free_retry_at_;
  Instant next_complaint_;
  std::optional<Instant> stuck_since_;
};

}  // namespace ridge
