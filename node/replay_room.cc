#include "node/replay_room.h"

#include <algorithm>

#include "node/cutter.h"
#include "node/store/row_reader.h"

namespace ridge {

absl::Status ReplayRoom::Replay(Shard& shard, const Entry& entry) {
  if (entry.position.index > shard.cut_index()) unchecked_ += entry.effects.size();
  if (unchecked_ > limit_ / 64) RIDGE_RETURN_IF_ERROR(MakeRoom());
  if (shard.down()) return absl::OkStatus();
  RIDGE_RETURN_IF_ERROR(shard.replica().Replay(entry));
  Keyspace& keyspace = shard.keyspace();
  while (shard.unapplied_bytes() > 0) {
    int64_t room = INT64_MAX;
    const auto loaded = ReadKeys(shard.store(), shard.ApplyWaiting().keys, room);
    if (!loaded.ok()) {
      shard.TakeDown(loaded.status());
      break;
    }
    unchecked_ += keyspace.Install(keyspace.view(), /*pinned=*/false, *loaded);
  }
  keyspace.TakeGarbage();
  return absl::OkStatus();
}

absl::Status ReplayRoom::MakeRoom() {
  unchecked_ = 0;
  const auto dirty = [](const auto& shard) { return shard->keyspace().usage().dirty; };
  for (sweeper_.Sweep(limit_); sweeper_.Measure().held > limit_; sweeper_.Sweep(limit_)) {
    const auto& shard = *std::ranges::max_element(shards_, {}, dirty);
    if (dirty(shard) == 0) break;
    const Cut cut = shard->Freeze();
    const absl::Status status = StoreCut(cut, *shard, log_);
    if (status.ok()) {
      shard->Thaw(cut);
    } else if (absl::IsDataLoss(status)) {
      shard->TakeDown(status);
    } else {
      return {status.code(),
              "its writes do not fit in --memory, and cannot be stored: " + MessageOf(status)};
    }
  }
  return absl::OkStatus();
}

}  // namespace ridge
