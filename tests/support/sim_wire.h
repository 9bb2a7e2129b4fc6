#pragma once

#include <array>
#include <memory>

#include "base/loop.h"
#include "base/stream.h"
#include "tests/support/sim_scheduler.h"

namespace ridge {

// What the two SimStreams of a connection share. Its sides are 0 and 1.
class SimWire : public std::enable_shared_from_this<SimWire> {
 public:
  struct End {
    Loop* loop = nullptr;                // Null once it is closed.
    Stream::Handler* handler = nullptr;  // Null before Start, and after an error.
    Buffer inbox;
    bool paused = false;
    bool owed_end = false;
    bool owed_drained = false;
    bool owed_error = false;
    bool waking = false;
  };

  SimWire(SimScheduler& scheduler, bool chops, Loop* first, Loop* second)
      : scheduler_(scheduler), chops_(chops) {
    ends_[0].loop = first;
    ends_[1].loop = second;
  }

  End& end(int side) { return ends_[side]; }
  size_t BacklogOf(int side) const;
  // Soon gives `side` the next callback that it is owed.
  void Wake(int side);
  void Reset(int side);

 private:
  void Deliver(int side);

  SimScheduler& scheduler_;
  const bool chops_;
  std::array<End, 2> ends_;
};

}  // namespace ridge
