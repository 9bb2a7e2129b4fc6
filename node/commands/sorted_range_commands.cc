// Commands on a stretch of a sorted set, given by ranks, scores or names.

#include <optional>
#include <vector>

#include "node/commands/collection_rules.h"
#include "node/commands/families.h"
#include "node/commands/scored_members.h"
#include "node/types/sorted_set.h"

namespace ridge {
namespace {

enum class RangeBy : uint8_t { kRank, kScore, kName };

// One end of a stretch.
struct RangeBound {
  int64_t rank = 0;
  double score = 0;
  std::string_view word;
  bool open = false;

  bool Read(RangeBy by, std::string_view given) {
    word = given;
    open = word.starts_with('(');
    if (by == RangeBy::kName) return open || word.starts_with('[') || word == "+" || word == "-";
    if (by == RangeBy::kScore) {
      const std::optional<double> parsed = ParseDoubleBound(word.substr(open ? 1 : 0));
      score = parsed.value_or(0);
      return parsed.has_value();
    }
    const std::optional<int64_t> parsed = ParseInteger(word);
    rank = parsed.value_or(0);
    return parsed.has_value();
  }

  uint64_t RankIn(SortedSet& set, RangeBy by, bool is_upper) const {
    if (by == RangeBy::kScore) return set.CountBelow(score, open != is_upper);
    if (word == "-" || word == "+") return word == "-" ? 0 : set.size();
    return set.CountBelow(word.substr(1), open != is_upper);
  }
};

struct SortedRange {
  RangeBy by;
  RangeBound low;
  RangeBound high;

  // Gives nothing after answering with an error.
  static std::optional<SortedRange> Read(Call& call, RangeBy by, std::string_view low,
                                         std::string_view high) {
    SortedRange range{by};
    if (range.low.Read(by, low) && range.high.Read(by, high)) return range;
    call.Fail(by == RangeBy::kRank    ? kNotAnInteger
              : by == RangeBy::kScore ? "ERR min or max is not a float"
                                      : "ERR min or max not valid string range item");
    return std::nullopt;
  }

  // `order` is that in which its ranks count.
  Ranks In(SortedSet& set, Order order = Order::kRising) const {
    if (by != RangeBy::kRank) {
      const uint64_t first = low.RankIn(set, by, /*is_upper=*/false);
      return {first, std::max(first, high.RankIn(set, by, /*is_upper=*/true))};
    }
    const Ranks ranks = RanksBetween(low.rank, high.rank, set.size());
    return order == Order::kRising ? ranks
                                   : Ranks{set.size() - ranks.end, set.size() - ranks.first};
  }
};

// The options of ZRANGE. Its older forms have the first two fixed.
struct RangeOptions {
  std::optional<RangeBy> by;
  std::optional<Order> order;
  bool stores = false;
  bool with_scores = false;
  int64_t offset = 0;
  int64_t limit = -1;

  void Read(ArgReader& reader) {
    while (!reader.done()) {
      if (!stores && reader.Accept("withscores")) {
        with_scores = true;
      } else if (reader.Accept("limit", 2)) {
        offset = reader.Integer();
        limit = reader.Integer();
      } else if (!order && reader.Accept("rev")) {
        order = Order::kFalling;
      } else if (!by && reader.Accept("byscore")) {
        by = RangeBy::kScore;
      } else if (!by && reader.Accept("bylex")) {
        by = RangeBy::kName;
      } else {
        reader.Fail(kSyntaxError);
      }
    }
    by = by.value_or(RangeBy::kRank);
    order = order.value_or(Order::kRising);
    if (limit != -1 && by == RangeBy::kRank) {
      reader.Fail(
          "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
    }
    if (with_scores && by == RangeBy::kName) {
      reader.Fail("ERR syntax error, WITHSCORES not supported in combination with BYLEX");
    }
  }

  Ranks Limit(Ranks ranks) const {
    if (by == RangeBy::kRank) return ranks;
    const uint64_t skipped = std::min<uint64_t>(offset, ranks.size());
    const uint64_t count = std::min<uint64_t>(limit, ranks.size() - skipped);
    const uint64_t first =
        order == Order::kRising ? ranks.first + skipped : ranks.end - skipped - count;
    return {first, first + count};
  }
};

void RunRange(Call& call, RangeOptions options) {
  const Args args = call.args().subspan(options.stores ? 2 : 1);
  ArgReader reader(args, 3);
  options.Read(reader);
  if (!reader.ok()) return call.Fail(reader.error());
  const Order order = *options.order;
  const bool high_first = order == Order::kFalling && options.by != RangeBy::kRank;
  const std::optional<SortedRange> range =
      SortedRange::Read(call, *options.by, args[high_first ? 2 : 1], args[high_first ? 1 : 2]);
  if (!range) return;
  std::optional<SortedSet> set = OpenAs<SortedSet>(call, args[0]);
  if (!set) return;
  const Ranks ranks = options.Limit(range->In(*set, order));
  if (options.stores) {
    std::vector<ScoredMember> members;
    set->ForEach(ranks, Order::kRising, [&](std::string_view member, double score) {
      members.push_back({std::string(member), score});
      return call.Hold(member.size());
    });
    return StoreSortedSet(call, call.key(), members);
  }
  options.with_scores ? call.reply().Pairs(ranks.size()) : call.reply().Array(ranks.size());
  set->ForEach(ranks, order, [&](std::string_view member, double score) {
    return ReplyWithScored(call, member, score, options.with_scores);
  });
}

template <bool kStores>
void ZRange(Call& call) {
  RunRange(call, {.stores = kStores});
}

template <RangeBy kBy, Order kOrder>
void ZRangeBy(Call& call) {
  RunRange(call, {.by = kBy, .order = kOrder});
}

template <RangeBy kBy, bool kErases>
void ZCountOrErase(Call& call) {
  const std::optional<SortedRange> range =
      SortedRange::Read(call, kBy, call.args()[2], call.args()[3]);
  if (!range) return;
  std::optional<SortedSet> set = OpenAs<SortedSet>(call, call.key());
  if (!set) return;
  const Ranks ranks = range->In(*set);
  if (kErases && !call.keys().doomed()) set->Erase(ranks);
  call.reply().Integer(ranks.size());
}

}  // namespace

std::span<const ShardBinding> SortedRangeCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"zrange", ZRange<false>},
      {"zrangestore", ZRange<true>},
      {"zrevrange", ZRangeBy<RangeBy::kRank, Order::kFalling>},
      {"zrangebyscore", ZRangeBy<RangeBy::kScore, Order::kRising>},
      {"zrevrangebyscore", ZRangeBy<RangeBy::kScore, Order::kFalling>},
      {"zrangebylex", ZRangeBy<RangeBy::kName, Order::kRising>},
      {"zrevrangebylex", ZRangeBy<RangeBy::kName, Order::kFalling>},
      {"zcount", ZCountOrErase<RangeBy::kScore, false>},
      {"zlexcount", ZCountOrErase<RangeBy::kName, false>},
      {"zremrangebyrank", ZCountOrErase<RangeBy::kRank, true>},
      {"zremrangebyscore", ZCountOrErase<RangeBy::kScore, true>},
      {"zremrangebylex", ZCountOrErase<RangeBy::kName, true>},
  };
  return kBindings;
}

}  // namespace ridge
