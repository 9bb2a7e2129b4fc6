#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.h"

namespace ridge {

// Paces the files that one worker sends, or those that it fetches, by their size on disk.
class Throttle {
 public:
  static constexpr int64_t kBytesPerSecond = int64_t{64} << 20;
  // What goes unused is saved up for this long, which spans two ticks.
  static constexpr Duration kBurst{100};

  // Whether these bytes may go now, in which case they are counted.
  bool Take(uint64_t bytes, Instant now) {
    const Duration passed = std::min(now - refilled_at_, kBurst);
    allowance_ = std::min(allowance_ + BytesIn(passed), BytesIn(kBurst));
    refilled_at_ = now;
    if (allowance_ <= 0) return false;
    allowance_ -= static_cast<int64_t>(bytes);
    return true;
  }

 private:
  static int64_t BytesIn(Duration time) { return kBytesPerSecond * time.count() / 1000; }

  int64_t allowance_ = 0;
  Instant refilled_at_;
};

}  // namespace ridge
