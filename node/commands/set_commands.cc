// Commands on the members of a set.

#include <algorithm>
#include <functional>
#include <optional>

#include "node/commands/collection_rules.h"
#include "node/commands/families.h"
#include "node/commands/members.h"
#include "node/types/tree_cursor.h"

namespace ridge {
namespace {

Members MembersOf(SetTree& set) { return {ValueType::kSet, set, {0, set.size()}}; }

void ReplyWithSet(Call& call, SetTree& set) {
  call.reply().Set(set.size());
  set.ForEach({0, set.size()}, Order::kRising,
              [&](const TreeItem& item) { return call.Bulk(item.key()); });
}

// SADD and SREM.
template <bool kAdds>
void SChange(Call& call) {
  std::optional<SetTree> set = OpenAs<SetTree>(call, call.key());
  if (!set) return;
  int64_t changed = 0;
  for (const std::string_view member : call.args().subspan(2)) {
    changed += kAdds ? set->Put(member) : set->Erase(member);
  }
  call.reply().Integer(changed);
}

void SMove(Call& call) {
  std::optional<SetTree> source = OpenAs<SetTree>(call, call.key());
  if (!source) return;
  if (!source->exists()) return call.reply().Integer(0);
  std::optional<SetTree> target = OpenAs<SetTree>(call, call.args()[2]);
  if (!target) return;
  const std::string_view member = call.args()[3];
  if (call.key() == call.args()[2]) return call.reply().Integer(source->Find(member).has_value());
  const bool moves = source->Erase(member);
  if (moves) target->Put(member);
  call.reply().Integer(moves);
}

void SPop(Call& call) {
  ArgReader reader(call.args(), 2);
  if (call.args().size() > 3) reader.Fail(kSyntaxError);
  const bool counted = !reader.done();
  const uint64_t count = counted ? reader.AtLeast(0, kNotPositive) : 1;
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<SetTree> set = OpenAs<SetTree>(call, call.key());
  if (!set) return;
  const auto pop = [&](uint64_t rank) {
    TreeCursor cursor(*set, rank);
    if (cursor.found() && call.Bulk(cursor.item().key())) cursor.Erase();
  };
  if (!counted) return set->exists() ? pop(call.Random(set->size())) : call.reply().Null();
  if (count >= set->size()) {
    ReplyWithSet(call, *set);
    return set->key().Delete();
  }
  // From the back, so that no rank moves, whether or not the attempt is doomed on the way.
  std::vector<uint64_t> ranks = PickDifferent(call, count, set->size());
  std::ranges::sort(ranks, std::greater());
  call.reply().Set(count);
  for (size_t at = 0; at < ranks.size() && call.ReplyFits(); ++at) pop(ranks[at]);
}

void SRandMember(Call& call) {
  const std::optional<RandomPick> pick = RandomPick::Read(call, "");
  if (!pick) return;
  if (auto set = OpenAs<SetTree>(call, call.key())) pick->Reply(call, MembersOf(*set));
}

void SCard(Call& call) {
  if (const auto set = OpenAs<SetTree>(call, call.key())) call.reply().Integer(set->size());
}

template <bool kSeveral>
void SIsMember(Call& call) {
  std::optional<SetTree> set = OpenAs<SetTree>(call, call.key());
  if (!set) return;
  if (kSeveral) call.reply().Array(call.args().size() - 2);
  for (const std::string_view member : call.args().subspan(2)) {
    call.reply().Integer(set->Find(member).has_value());
  }
}

void SMembers(Call& call) {
  if (auto set = OpenAs<SetTree>(call, call.key())) ReplyWithSet(call, *set);
}

void SScan(Call& call) {
  const std::optional<uint64_t> cursor = ReadMemberCursor(call);
  if (!cursor) return;
  if (auto set = OpenAs<SetTree>(call, call.key())) ScanMembers(call, *cursor, MembersOf(*set));
}

}  // namespace

std::span<const ShardBinding> SetCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"sadd", SChange<true>, {.member_at = 2}},
      {"srem", SChange<false>, {.member_at = 2}},
      {"smove", SMove},
      {"spop", SPop},
      {"srandmember", SRandMember},
      {"scard", SCard},
      {"sismember", SIsMember<false>, {.member_at = 2}},
      {"smismember", SIsMember<true>},
      {"smembers", SMembers},
      {"sscan", SScan},
  };
  return kBindings;
}

}  // namespace ridge
