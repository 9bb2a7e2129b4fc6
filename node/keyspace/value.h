#pragma once

#include <cstdint>
#include <string_view>

#include "base/clock.h"

namespace ridge {

// Stored in logs and rows: the numbers never change.
enum class ValueType : uint8_t {
  kNone = 0,
  kString = 1,
  // The bytes of these five are a TreePage.
  kHash = 2,
  kList = 3,
  kSet = 4,
  kSortedSet = 5,
  kStream = 6,
  kLongString = 7,  // Its bytes are a LongString. Commands see a kString.
};

constexpr bool IsCollection(ValueType type) {
  return type >= ValueType::kHash && type <= ValueType::kStream;
}

inline constexpr UnixMs kNoDeadline = 0;

constexpr UnixMs Earlier(UnixMs a, UnixMs b) {
  return a == kNoDeadline || (b != kNoDeadline && b < a) ? b : a;
}
// As in Redis, a key lives through the millisecond of its deadline.
constexpr bool HasPassed(UnixMs deadline, UnixMs now) {
  return deadline != kNoDeadline && deadline < now;
}

// All that a key or a page holds. The default is a missing one.
struct Value {
  ValueType type = ValueType::kNone;
  UnixMs deadline = kNoDeadline;
  std::string_view bytes;

  bool exists() const { return type != ValueType::kNone; }
};

}  // namespace ridge
