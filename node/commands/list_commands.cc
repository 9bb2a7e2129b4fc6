// Commands on lists. Order::kRising stands for the front, which Redis calls the left.

#include <optional>
#include <string>
#include <vector>

#include "node/commands/collection_rules.h"
#include "node/commands/families.h"
#include "node/types/tree_cursor.h"

namespace ridge {
namespace {

void PushOnto(Tree& list, Order end, std::string_view element) {
  TreeCursor(list, end == Order::kRising ? 0 : list.size()).Insert({}, element);
}

void ReplyWithElements(Call& call, Tree& list, Ranks ranks, Order order) {
  call.reply().Array(ranks.size());
  list.ForEach(ranks, order, [&](const TreeItem& item) { return call.Bulk(item.value()); });
}

void PopElements(Call& call, Tree& list, Order end, uint64_t count) {
  const Ranks ranks = RanksAtEnd(end, count, list.size());
  ReplyWithElements(call, list, ranks, end);
  list.Erase(ranks);
}

// Visits the ranks where `element` is among the first `most` from `end`, while `visit` says so.
void FindElement(Tree& list, std::string_view element, Order end, uint64_t most,
                 absl::FunctionRef<bool(uint64_t)> visit) {
  uint64_t passed = 0;
  list.ForEach(RanksAtEnd(end, most, list.size()), end, [&](const TreeItem& item) {
    ++passed;
    return !item.HasValue(element) ||
           visit(end == Order::kRising ? passed - 1 : list.size() - passed);
  });
}

template <Order kEnd, bool kCreates>
void Push(Call& call) {
  std::optional<ListTree> list = OpenAs<ListTree>(call, call.key());
  if (!list) return;
  if (kCreates || list->exists()) {
    for (const std::string_view element : call.args().subspan(2)) PushOnto(*list, kEnd, element);
  }
  call.reply().Integer(list->size());
}

template <Order kEnd>
void Pop(Call& call) {
  if (call.args().size() > 3) return call.Fail(WrongArity(call.spec()));
  ArgReader reader(call.args(), 2);
  const bool counted = !reader.done();
  const int64_t count = counted ? reader.AtLeast(0, kNotPositive) : 1;
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<ListTree> list = OpenAs<ListTree>(call, call.key());
  if (!list) return;
  if (!list->exists()) return counted ? call.reply().NullArray() : call.reply().Null();
  if (counted) return PopElements(call, *list, kEnd, count);
  TreeCursor cursor(*list, RanksAtEnd(kEnd, 1, list->size()).first);
  if (!cursor.found()) return;
  call.reply().Bulk(cursor.item().value());
  cursor.Erase();
}

void LMPop(Call& call) {
  PopFromFirst<ListTree>(call, "left", "right", [&](Tree& list, Order end, uint64_t count) {
    PopElements(call, list, end, count);
  });
}

void MoveElement(Call& call, Order from, Order to) {
  std::optional<ListTree> source = OpenAs<ListTree>(call, call.key());
  if (!source) return;
  if (!source->exists()) return call.reply().Null();
  std::optional<ListTree> other = OpenAs<ListTree>(call, call.args()[2]);
  if (!other) return;
  std::string element;
  source->ForEach(RanksAtEnd(from, 1, source->size()), from, [&](const TreeItem& item) {
    element = item.value();
    return true;
  });
  call.reply().Bulk(element);
  // In this order, a list that turns round its one element keeps its key's deadline.
  PushOnto(call.key() == call.args()[2] ? *source : *other, to, element);
  source->Erase(RanksAtEnd(from, 1, source->size()));
}

void LMove(Call& call) {
  ArgReader reader(call.args(), 3);
  const Order from = ReadEnd(reader, "left", "right");
  const Order to = ReadEnd(reader, "left", "right");
  reader.ok() ? MoveElement(call, from, to) : call.Fail(reader.error());
}

void RPopLPush(Call& call) { MoveElement(call, Order::kFalling, Order::kRising); }

void LLen(Call& call) {
  if (const auto list = OpenAs<ListTree>(call, call.key())) call.reply().Integer(list->size());
}

// LINDEX and LSET.
template <bool kSets>
void AtIndex(Call& call) {
  std::optional<ListTree> list = OpenAs<ListTree>(call, call.key());
  if (!list) return;
  if (!list->exists()) return kSets ? call.Fail(kNoSuchKey) : call.reply().Null();
  const std::optional<int64_t> index = ParseInteger(call.args()[2]);
  if (!index) return call.Fail(kNotAnInteger);
  const uint64_t rank = *index + (*index < 0 ? list->size() : 0);
  if (rank >= list->size())
    return kSets ? call.Fail("ERR index out of range") : call.reply().Null();
  TreeCursor cursor(*list, rank);
  if (!cursor.found()) return;
  if (!kSets) return call.reply().Bulk(cursor.item().value());
  cursor.SetValue(call.args()[3]);
  call.reply().Ok();
}

// LRANGE and LTRIM.
template <bool kTrims>
void BetweenIndexes(Call& call) {
  ArgReader reader(call.args(), 2);
  const int64_t first = reader.Integer();
  const int64_t last = reader.Integer();
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<ListTree> list = OpenAs<ListTree>(call, call.key());
  if (!list) return;
  const Ranks ranks = RanksBetween(first, last, list->size());
  if (!kTrims) return ReplyWithElements(call, *list, ranks, Order::kRising);
  list->Erase(Ranks{ranks.end, list->size()});
  list->Erase(Ranks{0, ranks.first});
  call.reply().Ok();
}

void LPos(Call& call) {
  int64_t rank = 1;
  std::optional<uint64_t> count;
  uint64_t most = 0;
  ArgReader reader(call.args(), 3);
  while (!reader.done()) {
    if (reader.Accept("rank", 1)) {
      rank = ReadSigned(reader);
      if (rank == 0) {
        reader.Fail(
            "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... "
            "or use negative to start from the end of the list");
      }
    } else if (reader.Accept("count", 1)) {
      count = reader.AtLeast(0, "ERR COUNT can't be negative");
    } else if (reader.Accept("maxlen", 1)) {
      most = reader.AtLeast(0, "ERR MAXLEN can't be negative");
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<ListTree> list = OpenAs<ListTree>(call, call.key());
  if (!list) return;
  const size_t start = call.reply().position();
  int64_t to_skip = std::abs(rank) - 1;
  uint64_t found = 0;
  FindElement(*list, call.args()[2], rank > 0 ? Order::kRising : Order::kFalling,
              most == 0 ? UINT64_MAX : most, [&](uint64_t at) {
                if (to_skip-- > 0) return true;
                call.reply().Integer(at);
                return ++found != count.value_or(1) && call.ReplyFits();
              });
  if (count) return call.reply().InsertArray(start, found);
  if (found == 0) call.reply().Null();
}

void LInsert(Call& call) {
  ArgReader reader(call.args(), 2);
  const bool before = ReadEnd(reader, "before", "after") == Order::kRising;
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<ListTree> list = OpenAs<ListTree>(call, call.key());
  if (!list) return;
  std::optional<uint64_t> pivot;
  FindElement(*list, call.args()[3], Order::kRising, UINT64_MAX, [&](uint64_t at) {
    pivot = at;
    return false;
  });
  if (!pivot) return call.reply().Integer(list->exists() ? -1 : 0);
  TreeCursor(*list, *pivot + (before ? 0 : 1)).Insert({}, call.args()[4]);
  call.reply().Integer(list->size());
}

void LRem(Call& call) {
  ArgReader reader(call.args(), 2);
  const int64_t count = ReadSigned(reader);
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<ListTree> list = OpenAs<ListTree>(call, call.key());
  if (!list) return;
  std::vector<Ranks> runs;
  int64_t found = 0;
  FindElement(*list, call.args()[3], count < 0 ? Order::kFalling : Order::kRising, UINT64_MAX,
              [&](uint64_t at) {
                if (runs.empty() || (at != runs.back().end && at + 1 != runs.back().first)) {
                  if (!call.Hold(0)) return false;
                  runs.push_back({at, at + 1});
                }
                runs.back() = {std::min(runs.back().first, at), std::max(runs.back().end, at + 1)};
                return ++found != std::abs(count);
              });
  if (count >= 0) std::ranges::reverse(runs);
  for (const Ranks run : runs) list->Erase(run);
  call.reply().Integer(found);
}

}  // namespace

std::span<const ShardBinding> ListCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"lpush", Push<Order::kRising, true>},
      {"rpush", Push<Order::kFalling, true>},
      {"lpushx", Push<Order::kRising, false>},
      {"rpushx", Push<Order::kFalling, false>},
      {"lpop", Pop<Order::kRising>},
      {"rpop", Pop<Order::kFalling>},
      {"lmpop", LMPop},
      {"lmove", LMove},
      {"rpoplpush", RPopLPush},
      {"llen", LLen},
      {"lindex", AtIndex<false>},
      {"lset", AtIndex<true>},
      {"lrange", BetweenIndexes<false>},
      {"ltrim", BetweenIndexes<true>},
      {"lpos", LPos},
      {"linsert", LInsert},
      {"lrem", LRem},
  };
  return kBindings;
}

}  // namespace ridge
