#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "base/clock.h"
#include "base/executor.h"

namespace ridge {

// The sessions of a process that need more memory than they can share, in the order they came. The
// first may grow to the size of the largest message, so one of them can always finish. Thread-safe.
class MemoryLine {
 public:
  using Place = uint64_t;  // Never 0.

  // `on_first` is called, on any thread, when those ahead have left. It does not use the line.
  Place Join(Instant now, Task on_first);
  void Leave(Place place);
  Place first() const { return first_; }
  bool IsFirst(Place place) const { return first_ == place; }
  // When the second joined, if there is one.
  std::optional<Instant> waiting_since() const;

  // What the first holds.
  size_t first_bytes() const { return first_bytes_.load(std::memory_order_relaxed); }
  void set_first_bytes(size_t bytes) { first_bytes_.store(bytes, std::memory_order_relaxed); }

 private:
  struct Waiter {
    Instant since;
    Task on_first;
  };

  mutable std::mutex mutex_;
  std::map<Place, Waiter> waiters_;
  Place last_ = 0;
  std::atomic<Place> first_ = 0;
  alignas(64) std::atomic<size_t> first_bytes_ = 0;
};

}  // namespace ridge
