#include "node/base_loader.h"

#include <algorithm>

#include "node/pinned_load.h"

namespace ridge {

void BaseLoader::Step() {
  for (const auto& shard : shards_) {
    if (shard->unapplied_bytes() > 0 && !loading_.contains(shard.get())) Advance(*shard);
  }
}

void BaseLoader::Advance(Shard& shard) {
  const size_t before = shard.unapplied_bytes();
  ColdNeeds needs = shard.ApplyWaiting();
  cache_.Grew(before - shard.unapplied_bytes());
  if (needs.empty()) return;
  loading_.insert(&shard);
  LoadPinned(context_, cache_, shard, std::move(needs), [this, &shard](const absl::Status& status) {
    loading_.erase(&shard);
    const bool is_here = std::ranges::count(shards_, shard.shared_from_this()) > 0;
    // After a failure, the next tick tries again, until the copy is replaced.
    if (status.ok() && is_here) Advance(shard);
  });
}

}  // namespace ridge
