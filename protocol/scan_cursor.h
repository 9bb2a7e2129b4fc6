#pragma once

#include <cstdint>

#include "protocol/slot.h"

namespace ridge {

// A SCAN cursor: a slot, and a handle for a place inside it. As a number it stays below 2^53, which
// clients that hold it in a double need.
struct ScanCursor {
  static constexpr uint64_t kMaxHandle = (uint64_t{1} << 53) / kSlots - 1;

  Slot slot = 0;
  uint64_t handle = 0;  // 0: the start of the slot.

  static ScanCursor Of(uint64_t number) {
    return {static_cast<Slot>(number % kSlots), number / kSlots};
  }
  uint64_t number() const { return handle * kSlots + slot; }
};

}  // namespace ridge
