#include "proxy/memory_line.h"

namespace ridge {

MemoryLine::Place MemoryLine::Join(Instant now, Task on_first) {
  const std::lock_guard lock(mutex_);
  waiters_.emplace(++last_, Waiter{now, std::move(on_first)});
  first_ = waiters_.begin()->first;
  return last_;
}

void MemoryLine::Leave(Place place) {
  const std::lock_guard lock(mutex_);
  waiters_.erase(place);
  if (!IsFirst(place)) return;
  set_first_bytes(0);
  first_ = waiters_.empty() ? 0 : waiters_.begin()->first;
  if (!waiters_.empty()) waiters_.begin()->second.on_first();
}

std::optional<Instant> MemoryLine::waiting_since() const {
  const std::lock_guard lock(mutex_);
  if (waiters_.size() < 2) return std::nullopt;
  return std::next(waiters_.begin())->second.since;
}

}  // namespace ridge
