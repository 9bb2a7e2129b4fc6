// Commands on the strings of several keys, all in one shard.

#include <vector>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "protocol/set_options.h"

namespace ridge {
namespace {

// No less than the RESP around one value.
constexpr size_t kFramingBytes = 16;

void MGet(Call& call) {
  const Args names = call.args().subspan(1);
  std::vector<KeyRef> keys;
  keys.reserve(names.size());
  size_t reply_bytes = kFramingBytes;
  for (const std::string_view name : names) {
    reply_bytes += kFramingBytes + keys.emplace_back(call.keys().Open(name)).size();
  }
  if (!call.MayReply(reply_bytes)) return;
  for (const KeyRef& key : keys) key.Fetch(0, key.size());
  if (call.keys().doomed()) return;
  call.reply().Array(keys.size());
  for (const KeyRef& key : keys) {
    if (key.type() == ValueType::kString) {
      key.CopyTo(call.reply().BlankBulk(key.size()), 0, key.size());
    } else {
      call.reply().Null();
    }
  }
}

// Stores every pair, or none if a key fails the condition.
bool StorePairs(Call& call, KeyPositions pairs, const SetOptions& options) {
  const Args args = call.args();
  if (options.condition != SetOptions::Condition::kNone) {
    // Every key is opened even after a failure: a cold one looks missing, and this way one attempt
    // finds them all.
    bool allowed = true;
    for (size_t at = pairs.first; at < pairs.end; at += pairs.step) {
      allowed &= MeetsCondition(call.keys().Open(args[at]), options);
    }
    if (!allowed) return false;
  }
  for (size_t at = pairs.first; at < pairs.end; at += pairs.step) {
    KeyRef key = call.keys().Open(args[at]);
    StoreString(call, key, args[at + 1], options);
  }
  return true;
}

void MSet(Call& call) {
  const KeyPositions pairs = call.spec().KeysIn(call.args());
  if (pairs.count() == 0) return call.Fail(WrongArity(call.spec()));
  StorePairs(call, pairs, {});
  call.reply().Ok();
}

void MSetNx(Call& call) {
  const KeyPositions pairs = call.spec().KeysIn(call.args());
  if (pairs.count() == 0) return call.Fail(WrongArity(call.spec()));
  call.reply().Integer(StorePairs(call, pairs, {.condition = SetOptions::Condition::kNx}));
}

void MSetEx(Call& call) {
  const SetOptions options = ParseMsetex(call.spec(), call.args(), call.keys().now());
  if (!options.ok()) return call.Fail(options.error);
  call.reply().Integer(StorePairs(call, call.spec().KeysIn(call.args()), options));
}

}  // namespace

std::span<const ShardBinding> MultiStringCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"mget", MGet},
      {"mset", MSet},
      {"msetnx", MSetNx},
      {"msetex", MSetEx},
  };
  return kBindings;
}

}  // namespace ridge
