#pragma once

#include <array>
#include <memory>

#include "base/stream.h"
#include "tests/support/sim_loop.h"
#include "tests/support/sim_route.h"

namespace ridge {

// What the two SimStreams of a connection share. Its sides are 0 and 1.
class SimWire : public std::enable_shared_from_this<SimWire> {
 public:
  struct End {
    int host = 0;
    SimLoop* loop = nullptr;             // Null once it is closed.
    const SimRoute* route = nullptr;     // Toward it. Null if nothing can be in the way.
    Instant stalled_until;               // Nothing reaches it before, whatever the route.
    Stream::Handler* handler = nullptr;  // Null before Start, and after an error.
    Buffer inbox;
    bool paused = false;
    bool owed_end = false;
    bool owed_drained = false;
    bool owed_error = false;
    bool waking = false;
    bool closes_silently = false;
  };

  SimWire(SimScheduler& scheduler, bool chops) : scheduler_(scheduler), chops_(chops) {}

  End& end(int side) { return ends_[side]; }
  size_t BacklogOf(int side) const;
  // Soon gives `side` the next callback that it is owed.
  void Wake(int side);
  void Reset(int side);
  // As Reset, and no trouble on the route holds the news up.
  void ResetAtOnce(int side);

 private:
  void WakeAfter(int side, Duration delay);
  void Deliver(int side);

  SimScheduler& scheduler_;
  const bool chops_;
  std::array<End, 2> ends_;
};

}  // namespace ridge
