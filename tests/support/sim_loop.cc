#include "tests/support/sim_loop.h"

#include <algorithm>

namespace ridge {
namespace {

class Timer final : public Subscription {
 public:
  Timer(SimScheduler& scheduler, SimLoop& loop, Duration period, Task task)
      : scheduler_(scheduler), loop_(loop), period_(period), task_(std::move(task)) {
    Arm();
  }
  ~Timer() override { *self_ = nullptr; }

 private:
  void Arm() {
    scheduler_.After(period_ + scheduler_.DrawDelay(), [self = self_]() mutable {
      if (*self == nullptr) return;
      SimLoop& loop = (*self)->loop_;
      loop.Wake([self = std::move(self)] {
        if (*self == nullptr) return;
        (*self)->Arm();
        (*self)->task_();
      });
    });
  }

  SimScheduler& scheduler_;
  SimLoop& loop_;
  const Duration period_;
  Task task_;
  const std::shared_ptr<Timer*> self_ = std::make_shared<Timer*>(this);
};

}  // namespace

void SimExecutor::Post(Task task) {
  if (stopped_) return;
  tasks_.push_back(std::move(task));
  Schedule(Duration(0));
}

void SimExecutor::Hold(bool held) {
  held_ = held;
  Schedule(Duration(0));
}

void SimExecutor::Block(Duration time) {
  if (!in_task_ || time == Duration(0)) return;
  blocked_for_ += time;
  scheduler_.running().late_posts = &late_posts_;
}

void SimExecutor::Stop() {
  stopped_ = true;
  tasks_.clear();
  late_posts_.clear();
}

void SimExecutor::Schedule(Duration delay) {
  const bool has_work = !tasks_.empty() || delay > Duration(0) || !late_posts_.empty();
  if (!has_work || held_ || std::exchange(scheduled_, true)) return;
  scheduler_.After(delay + scheduler_.DrawDelay(), [self = self_] {
    if (*self != nullptr) (*self)->RunNext();
  });
}

void SimExecutor::RunNext() {
  if (!held_) {
    for (Task& post : std::exchange(late_posts_, {})) post();
  }
  if (!held_ && !tasks_.empty()) {
    const size_t choices = std::min(threads_, tasks_.size());
    const auto next = tasks_.begin() + (choices > 1 ? scheduler_.Below(choices) : 0);
    Task task = std::move(*next);
    tasks_.erase(next);
    scheduler_.running().process = process_;
    in_task_ = true;
    task();
    in_task_ = false;
  }
  scheduled_ = false;
  Schedule(std::exchange(blocked_for_, {}));
}

const Clock& SimLoop::clock() const {
  return clock_ != nullptr ? static_cast<const Clock&>(*clock_) : scheduler_;
}

void SimLoop::Post(Task task) {
  if (stopped_) return;
  if (std::vector<Task>* late = scheduler_.running().late_posts) {
    return late->push_back([this, task = std::move(task)]() mutable { Post(std::move(task)); });
  }
  posted_.push_back(std::move(task));
  if (posted_.size() == 1) thread_.Post([this] { Turn(); });
}

void SimLoop::Wake(Task task) {
  if (stopped_ || held()) return Post(std::move(task));
  posted_.push_back(std::move(task));
  scheduler_.running().process = thread_.process();
  Turn();
}

void SimLoop::Turn() {
  running_.swap(posted_);
  for (Task& each : running_) each();
  running_.clear();
  FinishTurn();
}

std::unique_ptr<Subscription> SimLoop::Every(Duration period, Task task) {
  if (clock_ != nullptr) period = std::max(period, clock_->least_period);
  return std::make_unique<Timer>(scheduler_, *this, period, std::move(task));
}

void SimLoop::Stop() {
  stopped_ = true;
  thread_.Stop();
  posted_.clear();
}

}  // namespace ridge
