#pragma once

#include <cstdint>
#include <string_view>

namespace ridge {

using Slot = uint16_t;
inline constexpr int kSlots = 16384;

// Redis Cluster's slot: the CRC16 of the key, or of its first non-empty {tag}.
Slot SlotOf(std::string_view key);

struct SlotRange {
  Slot first = 0;
  Slot last = kSlots - 1;  // Inclusive.

  bool Contains(Slot slot) const { return first <= slot && slot <= last; }
  size_t size() const { return last - first + 1; }
  bool operator==(const SlotRange&) const = default;
};

}  // namespace ridge
