#pragma once

// Bits are numbered from the most significant one of a string's first byte.

#include <cstdint>
#include <string_view>

#include "protocol/limits.h"

namespace ridge {

inline constexpr uint64_t kMaxBitOffset = uint64_t{kMaxValueBytes} * 8 - 1;
inline constexpr std::string_view kBadBitOffset =
    "ERR bit offset is not an integer or out of range";

}  // namespace ridge
