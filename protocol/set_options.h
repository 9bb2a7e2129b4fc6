#pragma once

// The options that SET, GETEX and MSETEX share. The router reads them too, to divide an MSETEX
// whose keys lie in several shards.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "protocol/command_table.h"

namespace ridge {

// How a command's number names a moment.
struct TimeScale {
  int64_t unit_ms;
  bool from_now;

  // Nothing if the moment is out of range.
  std::optional<UnixMs> ToDeadline(int64_t amount, UnixMs now) const;
};

inline constexpr TimeScale kSecondsFromNow{1000, true};
inline constexpr TimeScale kMillisecondsFromNow{1, true};
inline constexpr TimeScale kUnixSeconds{1000, false};
inline constexpr TimeScale kUnixMilliseconds{1, false};

struct SetOptions {
  enum class Condition : uint8_t { kNone, kNx, kXx, kIfEq };
  enum class Expiry : uint8_t { kNone, kKeep, kPersist, kDeadline };

  // If not empty, the reply to give; the other members then mean nothing.
  std::string error;
  Condition condition = Condition::kNone;
  std::string_view expected;  // With kIfEq.
  bool get = false;
  Expiry expiry = Expiry::kNone;
  UnixMs deadline = 0;  // With kDeadline. Positive, but perhaps past.
  Args expiry_words;    // As the client gave them: none, {"KEEPTTL"} or {"EX", "10"}.

  bool ok() const { return error.empty(); }
};

// Each takes a whole command whose arity is right. Views in the result point into `args`.
SetOptions ParseSet(const CommandSpec& spec, Args args, UnixMs now);
SetOptions ParseGetex(const CommandSpec& spec, Args args, UnixMs now);
// SETEX and PSETEX.
SetOptions ParseSetex(const CommandSpec& spec, Args args, TimeScale scale, UnixMs now);
// Checks the number of keys too; after that, spec.KeysIn(args) finds them.
SetOptions ParseMsetex(const CommandSpec& spec, Args args, UnixMs now);

}  // namespace ridge
