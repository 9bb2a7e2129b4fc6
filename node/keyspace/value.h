#pragma once

#include <cstdint>
#include <string_view>

#include "base/clock.h"

namespace ridge {

// Stored in logs and rows: the numbers never change.
enum class ValueType : uint8_t { kNone = 0, kString = 1 };

inline constexpr UnixMs kNoDeadline = 0;

// All that a key holds. The default is a missing key.
struct Value {
  ValueType type = ValueType::kNone;
  UnixMs deadline = kNoDeadline;
  std::string_view bytes;

  bool exists() const { return type != ValueType::kNone; }
  // As in Redis, a key lives through the millisecond of its deadline.
  bool ExpiredAt(UnixMs now) const { return deadline != kNoDeadline && deadline < now; }
};

}  // namespace ridge
