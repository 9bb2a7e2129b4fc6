#pragma once

// What the commands of several kinds of collection share.

#include <optional>
#include <string_view>
#include <vector>

#include "node/commands/key_rules.h"
#include "node/types/tree.h"
#include "protocol/arg_reader.h"

namespace ridge {

// A collection that is its tree and no more.
template <ValueType kKind>
struct PlainTree : Tree {
  static constexpr ValueType kType = kKind;
  explicit PlainTree(const KeyRef& key) : Tree(key, kType) {}
};
using ListTree = PlainTree<ValueType::kList>;  // Its keys are empty.
using SetTree = PlainTree<ValueType::kSet>;    // Its values are empty.

// Both ends are included, and negative ones count from the back.
inline Ranks RanksBetween(int64_t first, int64_t last, uint64_t size) {
  const auto count = static_cast<int64_t>(size);
  first = std::max<int64_t>(first < 0 ? first + count : first, 0);
  last = std::min(last < 0 ? last + count : last, count - 1);
  return first > last ? Ranks()
                      : Ranks{static_cast<uint64_t>(first), static_cast<uint64_t>(last + 1)};
}

// The first `count` in `order`, or all.
inline Ranks RanksAtEnd(Order order, uint64_t count, uint64_t size) {
  count = std::min(count, size);
  return order == Order::kRising ? Ranks{0, count} : Ranks{size - count, size};
}

// Takes one of the two words, which name the ends of a collection.
inline Order ReadEnd(ArgReader& reader, std::string_view front, std::string_view back) {
  if (reader.Accept(front)) return Order::kRising;
  if (!reader.Accept(back)) reader.Fail(kSyntaxError);
  return Order::kFalling;
}

// An integer whose opposite is one too.
inline int64_t ReadSigned(ArgReader& reader) {
  return reader.IntegerIn(-INT64_MAX, INT64_MAX,
                          "ERR value is out of range, value must between -9223372036854775807 and "
                          "9223372036854775807");
}

// LMPOP and ZMPOP. `pop` answers with the elements, after the key's name.
template <typename Type, typename Pop>
void PopFromFirst(Call& call, std::string_view front, std::string_view back, Pop pop) {
  ArgReader reader(call.args());
  reader.AtLeast(1, "ERR numkeys should be greater than 0");
  const KeyPositions keys = call.spec().KeysIn(call.args());
  if (!reader.ok() || keys.count() == 0)
    return call.Fail(reader.ok() ? kSyntaxError : reader.error());
  reader = ArgReader(call.args(), keys.end);
  const Order order = ReadEnd(reader, front, back);
  const int64_t count =
      reader.Accept("count", 1) ? reader.AtLeast(1, "ERR count should be greater than 0") : 1;
  reader.ExpectEnd();
  if (!reader.ok()) return call.Fail(reader.error());
  for (size_t at = keys.first; at < keys.end; ++at) {
    std::optional<Type> collection = OpenAs<Type>(call, call.args()[at]);
    if (!collection) return;
    if (collection->size() == 0) continue;
    call.reply().Array(2);
    call.reply().Bulk(call.args()[at]);
    return pop(*collection, order, count);
  }
  call.reply().NullArray();
}

}  // namespace ridge
