#include "tests/support/sim_loop.h"

namespace ridge {
namespace {

class Timer final : public Subscription {
 public:
  Timer(SimScheduler& scheduler, Loop& loop, Duration period, Task task)
      : scheduler_(scheduler), loop_(loop), period_(period), task_(std::move(task)) {
    Arm();
  }

 private:
  void Arm() {
    scheduler_.After(period_, [this, alive = std::weak_ptr(alive_)] {
      if (alive.expired()) return;
      loop_.Post([this, alive] {
        if (alive.expired()) return;
        Arm();
        task_();
      });
    });
  }

  SimScheduler& scheduler_;
  Loop& loop_;
  const Duration period_;
  Task task_;
  const std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace

void SimExecutor::Post(Task task) {
  tasks_.push_back(std::move(task));
  ScheduleNext();
}

void SimExecutor::Hold(bool held) {
  held_ = held;
  ScheduleNext();
}

void SimExecutor::ScheduleNext() {
  if (tasks_.empty() || held_ || std::exchange(scheduled_, true)) return;
  scheduler_.Soon([this, alive = std::weak_ptr(alive_)] {
    if (alive.expired()) return;
    scheduled_ = false;
    if (held_) return;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    ScheduleNext();
    task();
  });
}

void SimLoop::Post(Task task) {
  if (stopped_) return;
  posted_.push_back(std::move(task));
  if (posted_.size() > 1) return;
  thread_.Post([this] {
    for (Task& each : std::exchange(posted_, {})) each();
    FinishTurn();
  });
}

std::unique_ptr<Subscription> SimLoop::Every(Duration period, Task task) {
  return std::make_unique<Timer>(scheduler_, *this, period, std::move(task));
}

void SimLoop::Stop() {
  stopped_ = true;
  thread_.Hold(true);
  posted_.clear();
}

}  // namespace ridge
