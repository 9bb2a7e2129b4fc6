#pragma once

#include <cstdint>
#include <string_view>

#include "base/clock.h"

namespace ridge {

// Stored in logs and rows: the numbers never change.
enum class ValueType : uint8_t {
  kNone = 0,
  kString = 1,
  kLongString = 7,  // Its bytes are a LongString. Commands see a kString.
};

inline constexpr UnixMs kNoDeadline = 0;

// All that a key or a page holds. The default is a missing one.
struct Value {
  ValueType type = ValueType::kNone;
  UnixMs deadline = kNoDeadline;
  std::string_view bytes;

  bool exists() const { return type != ValueType::kNone; }
  // As in Redis, a key lives through the millisecond of its deadline.
  bool ExpiredAt(UnixMs now) const { return deadline != kNoDeadline && deadline < now; }
};

}  // namespace ridge
