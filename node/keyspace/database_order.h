#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/coding.h"
#include "protocol/limits.h"

namespace ridge {

// For each number that clients use, the database that effects and rows name. SWAPDB changes it in
// the first shard, and the others follow that one, so they agree in whatever order swaps reach
// them. It is stored as these bytes.
struct DatabaseOrder {
  std::array<uint8_t, kDatabases> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  uint64_t swaps = 0;

  static std::optional<DatabaseOrder> In(std::string_view bytes) {
    if (bytes.size() != sizeof(DatabaseOrder)) return std::nullopt;
    const auto order = LoadFixed<DatabaseOrder>(bytes.data());
    if (!std::ranges::is_permutation(order.numbers, DatabaseOrder().numbers)) return std::nullopt;
    return order;
  }
};

}  // namespace ridge
