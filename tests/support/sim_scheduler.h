#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/executor.h"

namespace ridge {

// Virtual time, and the seeded order of all that happens in it. Only RocksDB's compactions run
// outside it. The wall clock stands still unless it is moved, so a test knows what has expired.
class SimScheduler final : public Clock {
 public:
  // What the present event is running.
  struct Running {
    std::string_view process;
    // Set once its task has blocked: what the task posts to loops waits here until it would return.
    std::vector<Task>* late_posts = nullptr;
  };

  SimScheduler(uint64_t seed, Duration usual_delay);

  Instant Now() const override { return now_; }
  UnixMs WallTime() const override { return wall_time_; }
  void MoveWallClock(Duration by) { wall_time_ += by.count(); }

  // From 0 to `bound` - 1.
  uint64_t Below(uint64_t bound);
  bool OneIn(uint64_t times) { return Below(times) == 0; }
  Duration UpTo(Duration most) { return Duration(Below(most.count() + 1)); }
  // Often none, mostly within the usual one, rarely ten times that.
  Duration DrawDelay();

  // Events of one instant run in random order.
  void After(Duration delay, Task event);
  void Soon(Task event) { After(DrawDelay(), std::move(event)); }
  // Calls `observer` after each event. Null removes it.
  void Observe(std::function<void()> observer) { observer_ = std::move(observer); }
  Running& running() { return running_; }

  void RunFor(Duration time);
  // Throws if `done` does not hold within a virtual minute.
  void RunUntil(absl::FunctionRef<bool()> done);

  // A hash of all that was recorded, with the time and the state of the random numbers at each.
  uint64_t trace_hash() const { return trace_hash_; }
  void Record(std::string_view bytes);

 private:
  struct Event {
    Instant at;
    uint32_t order;
    uint32_t task;  // Its position in `tasks_`.
  };
  struct Later;

  void RunNext();

  uint64_t random_;
  const Duration usual_delay_;
  Instant now_{std::chrono::hours(1)};
  UnixMs wall_time_ = 1'700'000'000'000;
  std::vector<Event> events_;  // A heap.
  std::vector<Task> tasks_;
  std::vector<uint32_t> free_tasks_;
  std::function<void()> observer_;
  Running running_;
  uint64_t trace_hash_ = 0;
};

}  // namespace ridge
