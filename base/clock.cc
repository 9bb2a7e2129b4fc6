#include "base/clock.h"

#include <ctime>

namespace ridge {
namespace {

int64_t ReadMs(clockid_t id) {
  timespec time{};
  clock_gettime(id, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

class PosixClock final : public Clock {
 public:
  Instant Now() const override { return Instant(Duration(ReadMs(CLOCK_BOOTTIME))); }
  UnixMs WallTime() const override { return ReadMs(CLOCK_REALTIME); }
};

}  // namespace

const Clock& SystemClock() {
  static const PosixClock clock;
  return clock;
}

}  // namespace ridge
