#pragma once

#include <algorithm>
#include <cstddef>

#include "base/clock.h"

namespace ridge::replication {

inline constexpr Duration kPingEvery{100};
// Counted from when the primary sent its ping. The backup's grace starts later, and is longer by
// more than clocks drift.
inline constexpr Duration kLease{400};
inline constexpr Duration kGrace{450};
// A copy that was heard this lately is not taken for dead, and may be relied on.
inline constexpr Duration kRecently{200};
// How long a backup leaves each living one before it to take over first.
inline constexpr Duration kSuccessionStep{300};
// A primary whose node answers is given this long, since a huge command can hold up its worker.
inline constexpr Duration kHungAfter{10'000};

inline constexpr Duration kProbeEvery{100};
// A copy that owes an acknowledgement for this long is probed again.
inline constexpr Duration kStallAfter{1000};
// A copy that alone holds up commits for this long leaves the in-sync set. It has a second more for
// each kSlowBytesPerSecond that it owes.
inline constexpr Duration kSlowAfter{4000};
inline constexpr size_t kSlowBytesPerSecond = size_t{16} << 20;

// How long a handover waits for the last entries to commit.
inline constexpr Duration kDrainFor{150};
// How long a shard's first home is back in sync before it leads again.
inline constexpr Duration kReturnAfter{1000};

// The wait after this many failures in a row: none at first, and at most about a minute.
constexpr Duration Backoff(int failures) {
  return std::chrono::seconds((1 << std::min(failures, 6)) - 1);
}

}  // namespace ridge::replication
