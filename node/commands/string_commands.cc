// Commands that read or replace one whole string.

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "protocol/set_options.h"

namespace ridge {
namespace {

// Answers with the key's string, or nil. On false the command returns at once.
bool ReplyWithString(Call& call, const KeyRef& key) {
  if (!RequireString(call, key)) return false;
  if (key.exists()) return ReplyWithBytes(call, key, 0, key.size());
  call.reply().Null();
  return true;
}

void Get(Call& call) { ReplyWithString(call, call.keys().Open(call.key())); }

void SetWith(Call& call, std::string_view bytes, const SetOptions& options) {
  if (!options.ok()) return call.Fail(options.error);
  KeyRef key = call.keys().Open(call.key());
  if (options.condition == SetOptions::Condition::kIfEq && !RequireString(call, key)) return;
  const bool allowed = MeetsCondition(key, options);
  if (!options.get) {
    allowed ? call.reply().Ok() : call.reply().Null();
  } else if (!ReplyWithString(call, key)) {
    return;
  }
  if (allowed) StoreString(call, key, bytes, options);
}

void Set(Call& call) {
  const Args args = call.args();
  if (args.size() > 3)
    return SetWith(call, args[2], ParseSet(call.spec(), args, call.keys().now()));
  call.keys().Open(call.key()).SetString(args[2], kNoDeadline);
  call.reply().Ok();
}

template <const TimeScale& kScale>
void SetEx(Call& call) {
  SetWith(call, call.args()[3], ParseSetex(call.spec(), call.args(), kScale, call.keys().now()));
}

void SetNx(Call& call) {
  KeyRef key = call.keys().Open(call.key());
  if (key.exists()) return call.reply().Integer(0);
  key.SetString(call.args()[2], kNoDeadline);
  call.reply().Integer(1);
}

void GetSet(Call& call) { SetWith(call, call.args()[2], {.get = true}); }

void GetDel(Call& call) {
  KeyRef key = call.keys().Open(call.key());
  if (ReplyWithString(call, key)) key.Delete();
}

void GetEx(Call& call) {
  const SetOptions options = ParseGetex(call.spec(), call.args(), call.keys().now());
  if (!options.ok()) return call.Fail(options.error);
  KeyRef key = call.keys().Open(call.key());
  if (!ReplyWithString(call, key) || !key.exists()) return;
  if (options.expiry == SetOptions::Expiry::kDeadline) ExpireAt(call, key, options.deadline);
  if (options.expiry == SetOptions::Expiry::kPersist) RemoveDeadline(key);
}

void DelIfEq(Call& call) {
  KeyRef key = call.keys().Open(call.key());
  if (!RequireString(call, key)) return;
  if (!key.exists() || !key.Equals(call.args()[2])) return call.reply().Integer(0);
  key.Delete();
  call.reply().Integer(1);
}

}  // namespace

std::span<const ShardBinding> StringCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"get", Get},
      {"set", Set},
      {"setnx", SetNx},
      {"setex", SetEx<kSecondsFromNow>},
      {"psetex", SetEx<kMillisecondsFromNow>},
      {"getset", GetSet},
      {"getdel", GetDel},
      {"getex", GetEx},
      {"delifeq", DelIfEq},
  };
  return kBindings;
}

}  // namespace ridge
