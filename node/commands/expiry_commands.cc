// Commands that set, read and remove a key's deadline.

#include <optional>

#include "node/commands/expiry_rules.h"
#include "node/commands/families.h"
#include "node/commands/key_rules.h"

namespace ridge {
namespace {

template <const TimeScale& kScale>
void Expire(Call& call) {
  const std::optional<ExpireConditions> conditions =
      ExpireConditions::Read(call, call.args().subspan(3));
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
  call.reply().Integer(TimeUntil(key.deadline(), kScale, call.keys().now()));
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
