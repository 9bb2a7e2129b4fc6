// One shard's part of the commands that cover a whole database.

#include <string>

#include "node/commands/families.h"
#include "node/commands/type_name.h"
#include "protocol/arg_reader.h"
#include "protocol/glob.h"

namespace ridge {
namespace {

// SHARD.SCAN cursor count pattern type, where an empty type is any. Answers the next cursor,
// whether that is past this shard, and the keys.
void Scan(Call& call) {
  ArgReader reader(call.args());
  const ScanCursor cursor = ScanCursor::Of(reader.Integer());
  const int64_t count = reader.Integer();
  const std::string_view pattern = reader.Word();
  const std::string_view type = reader.Word();
  if (count < 1) reader.Fail(kSyntaxError);
  if (!reader.ok()) return call.Fail(reader.error());

  Attempt::ScanResult page = call.keys().Scan(cursor, count);
  std::erase_if(page.keys, [&](const KeyPage::Key& key) {
    return (!type.empty() && type != TypeName(key.type)) ||
           (pattern != "*" && !GlobMatch(pattern, key.position.key));
  });
  ReplyWriter& reply = call.reply();
  reply.Array(3);
  reply.Integer(page.next ? page.next->number() : (call.keys().slots().last + 1) % kSlots);
  reply.Integer(page.next ? 0 : 1);
  reply.Array(page.keys.size());
  for (const KeyPage::Key& key : page.keys) reply.Bulk(key.position.key);
}

void Count(Call& call) { call.reply().Integer(call.keys().Count().keys); }

// One of the keys from a slot on, which is chosen by its share of them. Null if those have expired.
void RandomKey(Call& call) {
  const int64_t keys = call.keys().Count().keys;
  if (keys == 0) return call.reply().Null();
  const Slot slot = call.keys().SlotAfter(call.Random(keys));
  const std::vector<KeyPage::Key> found = call.keys().Scan({.slot = slot}, 1).keys;
  found.empty() ? call.reply().Null()
                : call.reply().Bulk(found[call.Random(found.size())].position.key);
}

// SHARD.SWAP a b. Answers the new order.
void Swap(Call& call) {
  ArgReader reader(call.args());
  const int a = reader.DatabaseNumber();
  const int b = reader.DatabaseNumber();
  if (!reader.ok()) return call.Fail(reader.error());
  DatabaseOrder order = call.keys().order();
  std::swap(order.numbers[a], order.numbers[b]);
  ++order.swaps;
  call.keys().Reorder(order);
  call.reply().Bulk(BytesOf(order));
}

// SHARD.ORDER order
void Reorder(Call& call) {
  const std::optional<DatabaseOrder> order = DatabaseOrder::In(call.args()[1]);
  if (!order) return call.Fail(kSyntaxError);
  if (order->swaps > call.keys().order().swaps) call.keys().Reorder(*order);
  call.reply().Ok();
}

// SHARD.FLUSH db|all
void Flush(Call& call) {
  call.args()[1] == "all" ? call.keys().FlushAll() : call.keys().FlushDatabase();
  call.reply().Ok();
}

}  // namespace

std::span<const ShardBinding> KeyspaceCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"shard.scan", Scan},        {"shard.count", Count}, {"shard.flush", Flush},
      {"shard.random", RandomKey}, {"shard.swap", Swap},   {"shard.order", Reorder},
  };
  return kBindings;
}

}  // namespace ridge
