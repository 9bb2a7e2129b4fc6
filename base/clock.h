#pragma once

#include <chrono>
#include <cstdint>

namespace ridge {

using Duration = std::chrono::milliseconds;
// Time since an arbitrary start. It never runs backwards, and goes on during a suspend.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
// Milliseconds since 1970, the unit of key deadlines.
using UnixMs = int64_t;

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant Now() const = 0;
  virtual UnixMs WallTime() const = 0;
};

// The machine's clock. Thread-safe.
const Clock& SystemClock();

}  // namespace ridge
