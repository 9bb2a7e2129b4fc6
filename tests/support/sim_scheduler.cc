#include "tests/support/sim_scheduler.h"

#include <algorithm>
#include <stdexcept>

#include "base/hash.h"

namespace ridge {

struct SimScheduler::Later {
  bool operator()(const Event& a, const Event& b) const {
    if (a.at != b.at) return a.at > b.at;
    return a.order != b.order ? a.order > b.order : a.task > b.task;
  }
};

SimScheduler::SimScheduler(uint64_t seed, Duration usual_delay)
    : random_(Hash("schedule", seed)), usual_delay_(usual_delay) {}

// The hash of a counter, which is the same under every standard library.
uint64_t SimScheduler::Below(uint64_t bound) {
  const uint64_t count = ++random_;
  const __uint128_t bits = XXH3_64bits(&count, sizeof count);
  return static_cast<uint64_t>(bits * bound >> 64);
}

Duration SimScheduler::DrawDelay() {
  const uint64_t percentile = Below(100);
  return percentile < 50 ? Duration(0) : UpTo(usual_delay_ * (percentile == 99 ? 10 : 1));
}

void SimScheduler::After(Duration delay, Task event) {
  if (free_tasks_.empty()) {
    free_tasks_.push_back(tasks_.size());
    tasks_.emplace_back();
  }
  tasks_[free_tasks_.back()] = std::move(event);
  events_.push_back({now_ + delay, static_cast<uint32_t>(Below(UINT32_MAX)), free_tasks_.back()});
  free_tasks_.pop_back();
  std::push_heap(events_.begin(), events_.end(), Later());
}

void SimScheduler::RunNext() {
  std::pop_heap(events_.begin(), events_.end(), Later());
  const Event event = events_.back();
  events_.pop_back();
  now_ = event.at;
  free_tasks_.push_back(event.task);
  std::exchange(tasks_[event.task], nullptr)();
  running_ = {};
  if (observer_) observer_();
}

void SimScheduler::RunFor(Duration time) {
  const Instant end = now_ + time;
  while (!events_.empty() && events_.front().at <= end) RunNext();
  now_ = end;
}

void SimScheduler::RunUntil(absl::FunctionRef<bool()> done) {
  const Instant give_up = now_ + std::chrono::minutes(1);
  while (!done()) {
    if (events_.empty() || now_ > give_up) throw std::runtime_error("the wait never ends");
    RunNext();
  }
}

void SimScheduler::Record(std::string_view bytes) {
  trace_hash_ = Hash(bytes) ^ (trace_hash_ * 31 + random_ + now_.time_since_epoch().count());
}

}  // namespace ridge
