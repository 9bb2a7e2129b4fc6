#include "base/thread_executor.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

namespace ridge {

void NameThisThread(const std::string& name) { pthread_setname_np(pthread_self(), name.c_str()); }

void LowerThisThread(int niceness) {
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + niceness);
}

ThreadExecutor::ThreadExecutor(const std::string& name, int threads) {
  for (; threads > 0; --threads) {
    threads_.emplace_back([this, name] {
      NameThisThread(name);
      while (Task task = Next()) task();
    });
  }
}

void ThreadExecutor::Post(Task task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  changed_.notify_one();
}

Task ThreadExecutor::Next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
  if (stopping_) return nullptr;
  Task task = std::move(tasks_.front());
  tasks_.pop_front();
  return task;
}

void ThreadExecutor::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  tasks_.clear();
}

}  // namespace ridge
