// Commands on single members of a sorted set, and on its ends.

#include <absl/container/inlined_vector.h>

#include <cmath>
#include <optional>

#include "node/commands/collection_rules.h"
#include "node/commands/families.h"
#include "node/commands/members.h"
#include "node/types/sorted_set.h"

namespace ridge {
namespace {

Members MembersOf(SortedSet& set) { return {ValueType::kSortedSet, set.tree(), {0, set.size()}}; }

struct ZAddOptions {
  bool nx = false, xx = false, gt = false, lt = false, ch = false, incr = false;

  bool Accept(ArgReader& reader) {
    const auto take = [&](std::string_view word, bool& flag) {
      return reader.Accept(word) && (flag = true);
    };
    return take("nx", nx) || take("xx", xx) || take("gt", gt) || take("lt", lt) || take("ch", ch) ||
           take("incr", incr);
  }
  std::string_view ErrorFor(size_t words) const {
    if (words == 0 || words % 2 != 0) return kSyntaxError;
    if (nx && xx) return "ERR XX and NX options at the same time are not compatible";
    if (gt + lt + nx > 1)
      return "ERR GT, LT, and/or NX options at the same time are not compatible";
    return incr && words > 2 ? "ERR INCR option supports a single increment-element pair" : "";
  }
};

template <bool kIncrements>
void ZAdd(Call& call) {
  ZAddOptions options{.incr = kIncrements};
  ArgReader reader(call.args(), 2);
  while (options.Accept(reader)) continue;
  const Args pairs = reader.rest();
  if (const std::string_view error = options.ErrorFor(pairs.size()); !error.empty()) {
    return call.Fail(error);
  }
  absl::InlinedVector<double, 8> scores;
  for (; !reader.done(); reader.Word()) scores.push_back(reader.Double());
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<SortedSet> set = OpenAs<SortedSet>(call, call.key());
  if (!set) return;

  int64_t counted = 0;
  std::optional<double> last;
  for (size_t at = 0; at < scores.size(); ++at) {
    set->Update(pairs[2 * at + 1], [&](std::optional<double> old) -> std::optional<double> {
      if (old ? options.nx : options.xx) return std::nullopt;
      const double score = old && options.incr ? *old + scores[at] : scores[at];
      if (old && ((options.gt && score <= *old) || (options.lt && score >= *old)))
        return std::nullopt;
      counted += !old || (options.ch && score != *old);
      last = score;
      return std::isnan(score) ? std::nullopt : last;
    });
  }
  if (!options.incr) return call.reply().Integer(counted);
  if (!last) return call.reply().Null();
  std::isnan(*last) ? call.Fail("ERR resulting score is not a number (NaN)")
                    : call.reply().Double(*last);
}

void ZRem(Call& call) {
  std::optional<SortedSet> set = OpenAs<SortedSet>(call, call.key());
  if (!set) return;
  int64_t erased = 0;
  for (const std::string_view member : call.args().subspan(2)) erased += set->Erase(member);
  call.reply().Integer(erased);
}

void ZCard(Call& call) {
  if (const auto set = OpenAs<SortedSet>(call, call.key())) call.reply().Integer(set->size());
}

template <bool kSeveral>
void ZScore(Call& call) {
  std::optional<SortedSet> set = OpenAs<SortedSet>(call, call.key());
  if (!set) return;
  if (kSeveral) call.reply().Array(call.args().size() - 2);
  for (const std::string_view member : call.args().subspan(2)) {
    const std::optional<double> score = set->ScoreOf(member);
    score ? call.reply().Double(*score) : call.reply().Null();
  }
}

template <Order kOrder>
void ZRank(Call& call) {
  if (call.args().size() > 4) return call.Fail(WrongArity(call.spec()));
  const bool with_score = call.args().size() == 4;
  if (with_score && !EqualsIgnoreCase(call.args()[3], "withscore")) return call.Fail(kSyntaxError);
  std::optional<SortedSet> set = OpenAs<SortedSet>(call, call.key());
  if (!set) return;
  const std::optional<double> score = set->ScoreOf(call.args()[2]);
  if (!score) return with_score ? call.reply().NullArray() : call.reply().Null();
  const uint64_t rank = set->RankOf(*score, call.args()[2]);
  if (with_score) call.reply().Array(2);
  call.reply().Integer(kOrder == Order::kRising ? rank : set->size() - 1 - rank);
  if (with_score) call.reply().Double(*score);
}

void PopScored(Call& call, SortedSet& set, Order end, uint64_t count, bool nested) {
  const Ranks ranks = RanksAtEnd(end, count, set.size());
  call.reply().Array(ranks.size() * (nested ? 1 : 2));
  set.ForEach(ranks, end, [&](std::string_view member, double score) {
    if (nested) call.reply().Array(2);
    call.reply().Bulk(member);
    call.reply().Double(score);
    return call.ReplyFits();
  });
  if (call.ReplyFits()) set.Erase(ranks);
}

template <Order kEnd>
void ZPop(Call& call) {
  ArgReader reader(call.args(), 2);
  if (call.args().size() > 3) reader.Fail(kSyntaxError);
  const bool counted = !reader.done();
  const int64_t count = counted ? reader.AtLeast(0, kNotPositive) : 1;
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<SortedSet> set = OpenAs<SortedSet>(call, call.key());
  if (set) PopScored(call, *set, kEnd, count, counted && call.reply().resp() == Resp::kV3);
}

void ZMPop(Call& call) {
  PopFromFirst<SortedSet>(call, "min", "max", [&](SortedSet& set, Order end, uint64_t count) {
    PopScored(call, set, end, count, /*nested=*/true);
  });
}

void ZRandMember(Call& call) {
  const std::optional<RandomPick> pick = RandomPick::Read(call, "withscores");
  if (!pick) return;
  if (auto set = OpenAs<SortedSet>(call, call.key())) pick->Reply(call, MembersOf(*set));
}

void ZScan(Call& call) {
  const std::optional<uint64_t> cursor = ReadMemberCursor(call);
  if (!cursor) return;
  if (auto set = OpenAs<SortedSet>(call, call.key())) ScanMembers(call, *cursor, MembersOf(*set));
}

}  // namespace

std::span<const ShardBinding> SortedSetCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"zadd", ZAdd<false>, {3, Seeks::Score::kGiven}},
      {"zincrby", ZAdd<true>, {3, Seeks::Score::kAdded}},
      {"zrem", ZRem, {2, Seeks::Score::kPresent}},
      {"zcard", ZCard},
      {"zscore", ZScore<false>, {.member_at = 2}},
      {"zmscore", ZScore<true>},
      {"zrank", ZRank<Order::kRising>, {2, Seeks::Score::kPresent}},
      {"zrevrank", ZRank<Order::kFalling>, {2, Seeks::Score::kPresent}},
      {"zpopmin", ZPop<Order::kRising>},
      {"zpopmax", ZPop<Order::kFalling>},
      {"zmpop", ZMPop},
      {"zrandmember", ZRandMember},
      {"zscan", ZScan},
  };
  return kBindings;
}

}  // namespace ridge
