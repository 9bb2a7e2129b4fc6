// The unions, intersections and differences of sets and of sorted sets.

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "node/commands/families.h"
#include "node/commands/scored_members.h"
#include "node/commands/set_algebra.h"

namespace ridge {
namespace {

using SetOperation = SetAlgebra::Operation;
enum class SetResult : uint8_t { kReply, kStore, kCount };

constexpr std::string_view kNegativeLimit = "ERR LIMIT can't be negative";

std::vector<ScoredMember> Gather(Call& call, SetAlgebra& algebra, SetOperation operation) {
  std::vector<ScoredMember> members;
  algebra.Compute(operation, [&](std::string_view member, double score) {
    members.push_back({std::string(member), score});
    return call.Hold(member.size());
  });
  return members;
}

// A `limit` of 0 is none.
void CountShared(Call& call, SetAlgebra& algebra, int64_t limit) {
  int64_t count = 0;
  algebra.Compute(SetOperation::kIntersection,
                  [&](std::string_view, double) { return ++count != limit; });
  call.reply().Integer(count);
}

template <SetOperation kOperation, SetResult kResult>
void CombineSets(Call& call) {
  SetAlgebra algebra(call);
  const Args names = call.args().subspan(kResult == SetResult::kStore ? 2 : 1);
  if (!algebra.Open(names, /*takes_sorted=*/false)) return;
  std::vector<ScoredMember> members = Gather(call, algebra, kOperation);
  if (!call.going()) return;
  std::ranges::sort(members, {}, &ScoredMember::member);
  if (kResult == SetResult::kReply) {
    call.reply().Set(members.size());
    for (const ScoredMember& each : members) call.reply().Bulk(each.member);
    return;
  }
  SetTree result(EmptiedKey(call, call.key()));
  for (size_t at = 0; at < members.size() && call.going(); ++at) result.Put(members[at].member);
  call.reply().Integer(std::ssize(members));
}

void SInterCard(Call& call) {
  ArgReader reader(call.args());
  reader.AtLeast(1, "ERR numkeys should be greater than 0");
  const KeyPositions keys = call.spec().KeysIn(call.args());
  if (keys.count() == 0) reader.Fail("ERR Number of keys can't be greater than number of args");
  if (reader.ok()) reader = ArgReader(call.args(), keys.end);
  int64_t limit = 0;
  while (reader.Accept("limit", 1)) limit = reader.AtLeast(0, kNegativeLimit);
  reader.ExpectEnd();
  if (!reader.ok()) return call.Fail(reader.error());
  SetAlgebra algebra(call);
  if (algebra.Open(call.args().subspan(2, keys.count()), /*takes_sorted=*/false)) {
    CountShared(call, algebra, limit);
  }
}

void ReadAggregate(ArgReader& reader, SetAlgebra& algebra) {
  if (reader.Accept("sum")) return algebra.set_aggregate(SetAlgebra::Aggregate::kSum);
  algebra.set_aggregate(ReadEnd(reader, "min", "max") == Order::kRising
                            ? SetAlgebra::Aggregate::kMin
                            : SetAlgebra::Aggregate::kMax);
}

void RunSortedAlgebra(Call& call, SetOperation operation, SetResult result) {
  const std::optional<int64_t> count = ParseInteger(call.args()[call.spec().keys.first - 1]);
  if (!count) return call.Fail(kNotAnInteger);
  if (*count < 1) {
    return call.Fail(
        fmt::format("ERR at least 1 input key is needed for '{}' command", call.spec().name));
  }
  const KeyPositions keys = call.spec().KeysIn(call.args());
  if (keys.count() == 0) return call.Fail(kSyntaxError);
  SetAlgebra algebra(call);
  if (!algebra.Open(call.args().subspan(keys.first, *count), /*takes_sorted=*/true)) return;

  const bool weighs = operation != SetOperation::kDifference && result != SetResult::kCount;
  bool with_scores = false;
  int64_t limit = 0;
  ArgReader reader(call.args(), keys.end);
  while (!reader.done()) {
    if (weighs && reader.Accept("weights", algebra.size())) {
      for (size_t at = 0; at < algebra.size(); ++at) {
        algebra.SetWeight(at, reader.Double("ERR weight value is not a float"));
      }
    } else if (weighs && reader.Accept("aggregate", 1)) {
      ReadAggregate(reader, algebra);
    } else if (result == SetResult::kReply && reader.Accept("withscores")) {
      with_scores = true;
    } else if (result == SetResult::kCount && reader.Accept("limit", 1)) {
      limit = reader.AtLeast(0, kNegativeLimit);
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  if (!reader.ok()) return call.Fail(reader.error());
  if (result == SetResult::kCount) return CountShared(call, algebra, limit);

  std::vector<ScoredMember> members = Gather(call, algebra, operation);
  if (!call.going()) return;
  std::ranges::sort(members, {},
                    [](const auto& each) { return std::tie(each.score, each.member); });
  if (result == SetResult::kStore) return StoreSortedSet(call, call.key(), members);
  with_scores ? call.reply().Pairs(members.size()) : call.reply().Array(members.size());
  for (const auto& [member, score] : members) ReplyWithScored(call, member, score, with_scores);
}

template <SetOperation kOperation, SetResult kResult>
void CombineSorted(Call& call) {
  RunSortedAlgebra(call, kOperation, kResult);
}

}  // namespace

std::span<const ShardBinding> SetAlgebraCommands() {
  using enum SetOperation;
  using enum SetResult;
  static constexpr ShardBinding kBindings[] = {
      {"sunion", CombineSets<kUnion, kReply>},
      {"sunionstore", CombineSets<kUnion, kStore>},
      {"sinter", CombineSets<kIntersection, kReply>},
      {"sinterstore", CombineSets<kIntersection, kStore>},
      {"sintercard", SInterCard},
      {"sdiff", CombineSets<kDifference, kReply>},
      {"sdiffstore", CombineSets<kDifference, kStore>},
      {"zunion", CombineSorted<kUnion, kReply>},
      {"zunionstore", CombineSorted<kUnion, kStore>},
      {"zinter", CombineSorted<kIntersection, kReply>},
      {"zinterstore", CombineSorted<kIntersection, kStore>},
      {"zintercard", CombineSorted<kIntersection, kCount>},
      {"zdiff", CombineSorted<kDifference, kReply>},
      {"zdiffstore", CombineSorted<kDifference, kStore>},
  };
  return kBindings;
}

}  // namespace ridge
