#include "base/uv_loop.h"

#include <sys/eventfd.h>

#include "base/logging.h"

namespace ridge {
namespace {

class Timer final : public Subscription {
 public:
  Timer(uv_loop_t* loop, Duration period, Task task) : task_(std::move(task)) {
    uv_timer_init(loop, handle_.get());
    const auto fire = [](uv_timer_t* timer) { static_cast<Timer*>(timer->data)->task_(); };
    uv_timer_start(handle_.get(), fire, period.count(), period.count());
  }

 private:
  Task task_;
  UvHandle<uv_timer_t> handle_{this};
};

}  // namespace

UvLoop::Core::Core() { RIDGE_CHECK(uv_loop_init(&loop) == 0); }

UvLoop::Core::~Core() {
  uv_run(&loop, UV_RUN_DEFAULT);  // Completes the closing of handles.
  RIDGE_CHECK(uv_loop_close(&loop) == 0);
}

UvLoop::UvLoop() : wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  RIDGE_CHECK(wake_.valid() && uv_poll_init(get(), wake_watcher_.get(), wake_.get()) == 0);
  uv_poll_start(wake_watcher_.get(), UV_READABLE, [](uv_poll_t* watcher, int, int) {
    static_cast<UvLoop*>(watcher->data)->RunPosted();
  });
  uv_prepare_init(get(), before_sleep_.get());
  uv_prepare_start(before_sleep_.get(),
                   [](uv_prepare_t* hook) { static_cast<UvLoop*>(hook->data)->FinishTurn(); });
}

void UvLoop::Post(Task task) {
  bool first = false;
  {
    const std::lock_guard lock(mutex_);
    first = posted_.empty();
    posted_.push_back(std::move(task));
  }
  if (first) eventfd_write(wake_.get(), 1);
}

void UvLoop::RunPosted() {
  eventfd_t ignored = 0;
  eventfd_read(wake_.get(), &ignored);
  {
    const std::lock_guard lock(mutex_);
    running_.swap(posted_);
  }
  for (Task& task : running_) task();
  running_.clear();
}

std::unique_ptr<Subscription> UvLoop::Every(Duration period, Task task) {
  return std::make_unique<Timer>(get(), period, std::move(task));
}

void UvLoop::Run() { uv_run(get(), UV_RUN_DEFAULT); }

void UvLoop::DropPosted() {
  std::vector<Task> dropped;  // Outlives the lock: a task's destructor may post.
  const std::lock_guard lock(mutex_);
  dropped.swap(posted_);
}

void UvLoop::Stop() {
  Post([this] { uv_stop(get()); });
}

}  // namespace ridge
