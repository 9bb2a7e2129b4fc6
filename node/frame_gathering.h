#pragma once

#include <cstddef>
#include <utility>

#include "base/clock.h"

namespace ridge {

// A sync costs as much processor time as some hundred small writes. So while each turn of the loop
// brings many more, a small frame waits for the next turn. It has to grow to go on waiting, which
// bounds the turns whatever the clock says.
class FrameGathering {
 public:
  static constexpr size_t kEnoughBytes = size_t{16} << 10;
  static constexpr size_t kLeastGrowthBytes = 1024;
  // What an answer that waits for the frame counts as, since many writes change nothing.
  static constexpr size_t kBytesPerAnswer = 16;
  static constexpr Duration kLongest{2};

  // Asked once a turn, with the frame's size. After a false, the next call is about a new frame.
  bool Waits(size_t bytes, Instant now) {
    if (gathered_ == 0) since_ = now;
    const bool grows = bytes >= std::exchange(gathered_, bytes) + kLeastGrowthBytes;
    if (grows && bytes < kEnoughBytes && now - since_ < kLongest) return true;
    gathered_ = 0;
    return false;
  }

 private:
  size_t gathered_ = 0;
  Instant since_;
};

}  // namespace ridge
