#include "node/replay_room.h"

#include <algorithm>

#include "node/cutter.h"

namespace ridge {

void ReplayRoom::Replaying(size_t bytes) {
  unchecked_ += bytes;
  if (unchecked_ < limit_ / 64) return;
  unchecked_ = 0;
  sweeper_.Sweep(limit_);
  for (size_t left = shards_.size(); left > 0 && sweeper_.Measure().held > limit_; --left) {
    CutDirtiest();
    sweeper_.Sweep(limit_);
  }
}

void ReplayRoom::CutDirtiest() {
  Shard& shard = **std::ranges::max_element(shards_, {}, [](const auto& each) {
    return each->down() ? 0 : each->keyspace().usage().dirty;
  });
  if (shard.down() || shard.keyspace().usage().dirty == 0) return;
  const Cut cut = shard.Freeze();
  const absl::Status status = StoreCut(cut, shard, log_);
  status.ok() ? shard.Thaw(cut) : shard.TakeDown(status);
}

}  // namespace ridge
