#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "base/executor.h"

namespace ridge {

// Names the calling thread, for top and profilers.
void NameThisThread(const std::string& name);

// A thread of its own, for work that blocks.
class ThreadExecutor final : public Executor {
 public:
  explicit ThreadExecutor(const std::string& name);
  ~ThreadExecutor() override { Stop(); }

  void Post(Task task) override;
  // Waits for the running task. The others never run.
  void Stop();

 private:
  Task Next();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace ridge
