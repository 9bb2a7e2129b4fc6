#pragma once

#include <memory>
#include <vector>

#include "base/clock.h"
#include "base/executor.h"

namespace ridge {

// Something that goes on until it is destroyed, such as a timer.
class Subscription {
 public:
  virtual ~Subscription() = default;
};

class EndOfTurn;

// An event loop. A turn handles every event that is ready, then what those asked for at its end.
// Apart from Post, it is used by its own thread alone.
class Loop : public Executor {
 public:
  virtual const Clock& clock() const = 0;
  virtual std::unique_ptr<Subscription> Every(Duration period, Task task) = 0;

 protected:
  // Runs what was requested, and what that requests in turn.
  void FinishTurn();

 private:
  friend class EndOfTurn;
  std::vector<EndOfTurn*> requested_;  // Null where a request was withdrawn.
};

// A task that runs once at the end of a turn, however often it was requested. This is how work
// from many connections becomes one batch, one log frame or one write. The task may destroy its
// own EndOfTurn as its last act.
class EndOfTurn {
 public:
  EndOfTurn(Loop& loop, Task task) : loop_(loop), task_(std::move(task)) {}
  EndOfTurn(const EndOfTurn&) = delete;
  EndOfTurn& operator=(const EndOfTurn&) = delete;
  ~EndOfTurn() {
    if (position_ != kIdle) loop_.requested_[position_] = nullptr;
  }

  void Request() {
    if (position_ != kIdle) return;
    position_ = loop_.requested_.size();
    loop_.requested_.push_back(this);
  }

 private:
  friend class Loop;
  static constexpr size_t kIdle = ~size_t{0};

  Loop& loop_;
  Task task_;
  size_t position_ = kIdle;
};

}  // namespace ridge
