#pragma once

// What the deadlines of keys and of fields share.

#include <fmt/core.h>

#include <optional>

#include "node/commands/call.h"
#include "protocol/arg_reader.h"
#include "protocol/limits.h"
#include "protocol/set_options.h"

namespace ridge {

struct ExpireConditions {
  bool nx = false;
  bool xx = false;
  bool gt = false;
  bool lt = false;

  // A key without a deadline counts as expiring later than any other.
  bool Allow(UnixMs present, UnixMs wanted) const {
    if (present == kNoDeadline) return !xx && !gt;
    return !nx && (!gt || wanted > present) && (!lt || wanted < present);
  }

  // Gives nothing after answering with an error.
  static std::optional<ExpireConditions> Read(Call& call, Args words) {
    ExpireConditions conditions;
    for (ArgReader reader(words, 0); !reader.done();) {
      if (reader.Accept("nx")) {
        conditions.nx = true;
      } else if (reader.Accept("xx")) {
        conditions.xx = true;
      } else if (reader.Accept("gt")) {
        conditions.gt = true;
      } else if (reader.Accept("lt")) {
        conditions.lt = true;
      } else {
        call.Fail(
            fmt::format("ERR Unsupported option {}", Excerpt(reader.Word(), kMaxInlineBytes)));
        return std::nullopt;
      }
    }
    if (conditions.nx && (conditions.xx || conditions.gt || conditions.lt)) {
      call.Fail("ERR NX and XX, GT or LT options at the same time are not compatible");
      return std::nullopt;
    }
    if (conditions.gt && conditions.lt) {
      call.Fail("ERR GT and LT options at the same time are not compatible");
      return std::nullopt;
    }
    return conditions;
  }
};

// As TTL and its relatives answer.
inline int64_t TimeUntil(UnixMs deadline, TimeScale scale, UnixMs now) {
  // Unsigned, so that rounding the latest possible deadline cannot overflow.
  const uint64_t ms = deadline - (scale.from_now ? now : 0);
  return static_cast<int64_t>((ms + scale.unit_ms / 2) / scale.unit_ms);
}

}  // namespace ridge
