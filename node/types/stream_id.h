#pragma once

#include <compare>
#include <cstdint>

namespace ridge {

struct StreamId {
  uint64_t ms = 0;
  uint64_t sequence = 0;

  auto operator<=>(const StreamId&) const = default;

  // Both wrap around.
  StreamId Next() const { return {ms + (sequence == UINT64_MAX ? 1 : 0), sequence + 1}; }
  StreamId Previous() const { return {ms - (sequence == 0 ? 1 : 0), sequence - 1}; }
};

inline constexpr StreamId kZeroStreamId;
inline constexpr StreamId kMaxStreamId{UINT64_MAX, UINT64_MAX};

// Both ends are in it.
struct StreamRange {
  StreamId first = kZeroStreamId;
  StreamId last = kMaxStreamId;
};

}  // namespace ridge
