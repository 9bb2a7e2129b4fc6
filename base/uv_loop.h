#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "base/descriptor.h"
#include "base/loop.h"
#include "base/uv_handle.h"

namespace ridge {

// The real event loop. Before Run and after it returns, any one thread may use it. It outlives
// everything made on it.
class UvLoop final : public Loop {
 public:
  UvLoop();

  const Clock& clock() const override { return SystemClock(); }
  void Post(Task task) override;
  std::unique_ptr<Subscription> Every(Duration period, Task task) override;

  // Runs on the calling thread until Stop.
  void Run();
  // Thread-safe. Tasks posted later never run.
  void Stop();
  // Destroys the tasks that never ran, which may own things on other loops.
  void DropPosted();

  uv_loop_t* get() { return &core_.loop; }

 private:
  struct Core {
    Core();
    ~Core();
    uv_loop_t loop;
  };

  void RunPosted();

  Core core_;
  // Not uv_async_t, whose receiver spins if it preempts the sender: the rule on a shared core.
  Descriptor wake_;
  UvHandle<uv_poll_t> wake_watcher_{this};
  UvHandle<uv_prepare_t> before_sleep_{this};

  std::mutex mutex_;
  std::vector<Task> posted_;
  std::vector<Task> running_;
};

}  // namespace ridge
