#pragma once

#include <absl/functional/any_invocable.h>

#include <utility>

namespace ridge {

using Task = absl::AnyInvocable<void()>;

// Somewhere to run tasks, one at a time and in order.
class Executor {
 public:
  virtual ~Executor() = default;
  // Thread-safe. Never runs `task` inside the call.
  virtual void Post(Task task) = 0;
};

// Runs `work` on `away`, then gives its result to `done` on `home`.
template <typename Work, typename Done>
void Offload(Executor& away, Work work, Executor& home, Done done) {
  away.Post([&home, work = std::move(work), done = std::move(done)]() mutable {
    home.Post([result = work(), done = std::move(done)]() mutable { done(std::move(result)); });
  });
}

}  // namespace ridge
