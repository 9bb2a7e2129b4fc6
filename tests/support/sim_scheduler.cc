#include "tests/support/sim_scheduler.h"

#include <stdexcept>

namespace ridge {

void SimScheduler::After(Duration delay, Task event) {
  events_.emplace(std::pair(now_ + delay, random_()), std::move(event));
}

void SimScheduler::Soon(Task event) {
  const uint64_t longest = usual_delay_.count() * (OneIn(50) ? 10 : 1);
  After(Duration(OneIn(2) ? 0 : Below(longest + 1)), std::move(event));
}

void SimScheduler::RunNext() {
  auto event = events_.extract(events_.begin());
  now_ = event.key().first;
  event.mapped()();
  if (observer_) observer_();
}

void SimScheduler::RunFor(Duration time) {
  const Instant end = now_ + time;
  while (!events_.empty() && events_.begin()->first.first <= end) RunNext();
  now_ = end;
}

void SimScheduler::RunUntil(absl::FunctionRef<bool()> done) {
  const Instant give_up = now_ + std::chrono::minutes(1);
  while (!done()) {
    if (events_.empty() || now_ > give_up) throw std::runtime_error("the wait never ends");
    RunNext();
  }
}

}  // namespace ridge
