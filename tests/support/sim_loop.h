#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/loop.h"
#include "tests/support/sim_scheduler.h"

namespace ridge {

// One process's idea of the time.
struct SimClock final : Clock {
  explicit SimClock(const SimScheduler& truth) : scheduler(truth) {}

  Instant Now() const override {
    return Instant(scheduler.Now().time_since_epoch() * per_mille / 1000 + ahead);
  }
  UnixMs WallTime() const override { return scheduler.WallTime() + wall_ahead.count(); }

  const SimScheduler& scheduler;
  // These three are set before its first use.
  int64_t per_mille = 1000;  // Its rate.
  Duration ahead{0};
  Duration least_period{0};  // Of a timer.
  Duration wall_ahead{0};
};

// Stands in for a thread, or a pool of them: its tasks run one by one, each after a random delay.
class SimExecutor final : public Executor {
 public:
  // A task may overtake `threads` - 1 others. `process` is for traces.
  explicit SimExecutor(SimScheduler& scheduler, std::string process = "", size_t threads = 1)
      : scheduler_(scheduler), process_(std::move(process)), threads_(threads) {}
  SimExecutor(const SimExecutor&) = delete;
  SimExecutor& operator=(const SimExecutor&) = delete;
  ~SimExecutor() override { *self_ = nullptr; }

  void Post(Task task) override;
  // While it is held, tasks wait.
  void Hold(bool held);
  // The running task spends this long in a call. So what it posts to loops from now on arrives that
  // much later, and so does the next task start. Does nothing outside a task.
  void Block(Duration time);
  // Drops what is posted, now and later.
  void Stop();

  bool held() const { return held_; }
  const std::string& process() const { return process_; }

 private:
  void Schedule(Duration delay);
  void RunNext();

  SimScheduler& scheduler_;
  const std::string process_;
  const size_t threads_;
  std::deque<Task> tasks_;
  std::vector<Task> late_posts_;
  Duration blocked_for_{0};
  bool held_ = false;
  bool stopped_ = false;
  bool scheduled_ = false;
  bool in_task_ = false;
  const std::shared_ptr<SimExecutor*> self_ = std::make_shared<SimExecutor*>(this);
};

class SimLoop final : public Loop {
 public:
  // Without a `clock`, which outlives it, it has the true time.
  explicit SimLoop(SimScheduler& scheduler, const SimClock* clock = nullptr,
                   std::string process = "")
      : scheduler_(scheduler), clock_(clock), thread_(scheduler, std::move(process)) {}

  void Post(Task task) override;
  const Clock& clock() const override;
  std::unique_ptr<Subscription> Every(Duration period, Task task) override;

  // As Post, but it takes its turn at once unless it is held. Not from inside one of its turns.
  void Wake(Task task);
  // While it is held, no turn runs.
  void Hold(bool held) { thread_.Hold(held); }
  bool held() const { return thread_.held(); }
  // Drops what is posted, now and later.
  void Stop();

 private:
  void Turn();

  SimScheduler& scheduler_;
  const SimClock* const clock_;
  SimExecutor thread_;
  std::vector<Task> posted_;
  std::vector<Task> running_;
  bool stopped_ = false;
};

}  // namespace ridge
