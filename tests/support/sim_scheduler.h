#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <map>
#include <random>

#include "base/clock.h"
#include "base/executor.h"

namespace ridge {

// Virtual time, and the seeded order of all that happens in it. Only RocksDB's compactions run
// outside it. The wall clock stands still unless it is moved, so a test knows what has expired.
class SimScheduler final : public Clock {
 public:
  SimScheduler(uint64_t seed, Duration usual_delay) : random_(seed), usual_delay_(usual_delay) {}

  Instant Now() const override { return now_; }
  UnixMs WallTime() const override { return wall_time_; }
  void MoveWallClock(Duration by) { wall_time_ += by.count(); }

  // From 0 to `bound` - 1.
  uint64_t Below(uint64_t bound) { return random_() % bound; }
  bool OneIn(uint64_t times) { return Below(times) == 0; }

  // Events of one instant run in random order.
  void After(Duration delay, Task event);
  // After a random delay: often none, mostly within the usual one, rarely ten times that.
  void Soon(Task event);
  // Calls `observer` after each event. Null removes it.
  void Observe(std::function<void()> observer) { observer_ = std::move(observer); }

  void RunFor(Duration time);
  // Throws if `done` does not hold within a virtual minute.
  void RunUntil(absl::FunctionRef<bool()> done);

 private:
  void RunNext();

  std::mt19937_64 random_;
  const Duration usual_delay_;
  Instant now_{std::chrono::hours(1)};
  UnixMs wall_time_ = 1'700'000'000'000;
  std::multimap<std::pair<Instant, uint64_t>, Task> events_;
  std::function<void()> observer_;
};

}  // namespace ridge
