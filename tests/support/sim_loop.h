#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "base/loop.h"
#include "tests/support/sim_scheduler.h"

namespace ridge {

// Stands in for a thread: its tasks run in order, each after a random delay.
class SimExecutor final : public Executor {
 public:
  explicit SimExecutor(SimScheduler& scheduler) : scheduler_(scheduler) {}

  void Post(Task task) override;
  // While it is held, tasks wait.
  void Hold(bool held);

 private:
  void ScheduleNext();

  SimScheduler& scheduler_;
  std::deque<Task> tasks_;
  bool held_ = false;
  bool scheduled_ = false;
  const std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

class SimLoop final : public Loop {
 public:
  explicit SimLoop(SimScheduler& scheduler) : scheduler_(scheduler), thread_(scheduler) {}

  void Post(Task task) override;
  const Clock& clock() const override { return scheduler_; }
  std::unique_ptr<Subscription> Every(Duration period, Task task) override;

  // While it is held, no turn runs.
  void Hold(bool held) { thread_.Hold(held); }
  // Drops what is posted, now and later.
  void Stop();

 private:
  SimScheduler& scheduler_;
  SimExecutor thread_;
  std::vector<Task> posted_;
  bool stopped_ = false;
};

}  // namespace ridge
