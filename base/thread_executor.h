#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/executor.h"

namespace ridge {

// Names the calling thread, for top and profilers.
void NameThisThread(const std::string& name);
// Has the calling thread yield to the others by this many steps of nice(1).
void LowerThisThread(int niceness);

// Threads of its own, for work that blocks. With more than one, tasks start in order but run side
// by side.
class ThreadExecutor final : public Executor {
 public:
  explicit ThreadExecutor(const std::string& name, int threads = 1);
  ~ThreadExecutor() override { Stop(); }

  void Post(Task task) override;
  // Waits for the running tasks. The others never run.
  void Stop();

 private:
  Task Next();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace ridge
