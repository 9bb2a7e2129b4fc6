#pragma once

#include <memory>

#include "node/group_commit.h"

namespace ridge {

// Slows writers before cuts or compaction fall so far behind that writes would have to stop. It
// pauses the log between frames, for longer the fuller the backlog, so clients see slower replies
// and the rate settles at what the disk can take. On a backup, that slows the primary.
class WritePacer {
 public:
  WritePacer(Loop& loop, GroupCommit& commit);

  // `backlog` runs from 0 to 1, where writes stop. Midway, `scale_bytes` are written in a second.
  void Update(double backlog, size_t scale_bytes);
  void Charge(size_t bytes) {
    owed_ms_ += static_cast<double>(bytes) * ms_per_byte_;
    if (owed_ms_ >= 1 && !timer_) Pause();
  }

 private:
  void Pause();

  Loop& loop_;
  GroupCommit& commit_;
  double ms_per_byte_ = 0;
  double owed_ms_ = 0;
  EndOfTurn resume_;
  std::unique_ptr<Subscription> timer_;  // While paused.
};

}  // namespace ridge
