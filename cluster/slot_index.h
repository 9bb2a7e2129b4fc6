#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cluster/shard_map.h"

namespace ridge {

// Finds a slot's shard in a few bytes of cache, where a table of every slot would often miss.
class SlotIndex {
 public:
  SlotIndex() = default;
  // `map` is formed.
  explicit SlotIndex(const ShardMap& map) {
    for (const ShardConfig& shard : map.shards) last_slots_.push_back(shard.slots.last);
    for (size_t step = 0; step < first_of_step_.size(); ++step) {
      first_of_step_[step] = &map.ShardOf(step * kStepSlots) - map.shards.data();
    }
  }

  // The shard's position in the map's list.
  size_t NumberOf(Slot slot) const {
    size_t number = first_of_step_[slot / kStepSlots];
    while (last_slots_[number] < slot) ++number;
    return number;
  }

 private:
  static constexpr size_t kStepSlots = 32;

  std::array<uint16_t, kSlots / kStepSlots> first_of_step_{};
  std::vector<Slot> last_slots_;
};

}  // namespace ridge
