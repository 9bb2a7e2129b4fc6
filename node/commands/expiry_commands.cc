// Commands that set, read and remove a key's deadline.

#include <fmt/core.h>

#include <optional>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "protocol/arg_reader.h"
#include "protocol/limits.h"
#include "protocol/set_options.h"

namespace ridge {
namespace {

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
};

// Gives nothing after answering with an error.
std::optional<ExpireConditions> ReadConditions(Call& call) {
  ExpireConditions conditions;
  for (ArgReader reader(call.args(), 3); !reader.done();) {
    if (reader.Accept("nx")) {
      conditions.nx = true;
    } else if (reader.Accept("xx")) {
      conditions.xx = true;
    } else if (reader.Accept("gt")) {
      conditions.gt = true;
    } else if (reader.Accept("lt")) {
      conditions.lt = true;
    } else {
      call.Fail(fmt::format("ERR Unsupported option {}", Excerpt(reader.Word(), kMaxInlineBytes)));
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

template <const TimeScale& kScale>
void Expire(Call& call) {
  const std::optional<ExpireConditions> conditions = ReadConditions(call);
  if (!conditions) return;
  const std::optional<int64_t> amount = ParseInteger(call.args()[2]);
  if (!amount) return call.Fail(kNotAnInteger);
  const std::optional<UnixMs> deadline = kScale.ToDeadline(*amount, call.keys().now());
  if (!deadline) return call.Fail(InvalidExpireTime(call.spec()));
  KeyRef key = call.keys().Open(call.key());
  if (!key.exists() || !conditions->Allow(key.deadline(), *deadline))
    return call.reply().Integer(0);
  ExpireAt(call, key, *deadline);
  call.reply().Integer(1);
}

template <const TimeScale& kScale>
void ReadDeadline(Call& call) {
  const KeyRef key = call.keys().Open(call.key());
  if (!key.exists()) return call.reply().Integer(-2);
  if (key.deadline() == kNoDeadline) return call.reply().Integer(-1);
  // Unsigned, so that rounding the latest possible deadline cannot overflow.
  const uint64_t ms = key.deadline() - (kScale.from_now ? call.keys().now() : 0);
  call.reply().Integer(static_cast<int64_t>((ms + kScale.unit_ms / 2) / kScale.unit_ms));
}

void Persist(Call& call) {
  KeyRef key = call.keys().Open(call.key());
  call.reply().Integer(RemoveDeadline(key));
}

}  // namespace

std::span<const ShardBinding> ExpiryCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"expire", Expire<kSecondsFromNow>},
      {"pexpire", Expire<kMillisecondsFromNow>},
      {"expireat", Expire<kUnixSeconds>},
      {"pexpireat", Expire<kUnixMilliseconds>},
      {"ttl", ReadDeadline<kSecondsFromNow>},
      {"pttl", ReadDeadline<kMillisecondsFromNow>},
      {"expiretime", ReadDeadline<kUnixSeconds>},
      {"pexpiretime", ReadDeadline<kUnixMilliseconds>},
      {"persist", Persist},
  };
  return kBindings;
}

}  // namespace ridge
