#pragma once

#include <compare>
#include <cstdint>

#include "cluster/shard_map.h"

namespace ridge {

// Counts a shard's log entries from 1.
using LogIndex = uint64_t;

// Names one entry. Two copies that hold the same position agree on everything up to it.
struct LogPosition {
  Epoch epoch{};
  LogIndex index = 0;

  auto operator<=>(const LogPosition&) const = default;
};

}  // namespace ridge
