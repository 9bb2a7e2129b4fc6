// Commands on a hash's fields, other than those about their deadlines.

#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "node/commands/families.h"
#include "node/commands/hash_rules.h"
#include "node/commands/members.h"
#include "protocol/numbers.h"

namespace ridge {
namespace {

Members FieldsOf(HashFields& hash) { return {ValueType::kHash, hash.tree(), hash.ranks()}; }

template <bool kAnswersOk>
void HSet(Call& call) {
  const Args args = call.args();
  if (args.size() % 2 != 0) return call.Fail(WrongArity(call.spec()));
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  int64_t added = 0;
  for (size_t at = 2; at < args.size(); at += 2) {
    added += hash->Set(args[at], args[at + 1]);
    hash->SetDeadline(args[at], kNoDeadline);
  }
  kAnswersOk ? call.reply().Ok() : call.reply().Integer(added);
}

void HSetNx(Call& call) {
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  call.reply().Integer(!hash->Find(call.args()[2]) && hash->Set(call.args()[2], call.args()[3]));
}

void HGet(Call& call) {
  if (std::optional<HashFields> hash = OpenHash(call)) ReplyWithField(call, *hash, call.args()[2]);
}

void HMGet(Call& call) {
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  call.reply().Array(call.args().size() - 2);
  for (const std::string_view field : call.args().subspan(2)) ReplyWithField(call, *hash, field);
}

template <bool kFields, bool kValues>
void HGetAll(Call& call) {
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  const Members fields = FieldsOf(*hash);
  kFields&& kValues ? call.reply().Map(fields.ranks.size())
                    : call.reply().Array(fields.ranks.size());
  fields.tree.ForEach(fields.ranks, Order::kRising, [&](const TreeItem& item) {
    return kFields ? fields.Reply(call, item, kValues) : call.Bulk(item.value());
  });
}

void HLen(Call& call) {
  if (std::optional<HashFields> hash = OpenHash(call)) call.reply().Integer(hash->ranks().size());
}

void HExists(Call& call) {
  std::optional<HashFields> hash = OpenHash(call);
  if (hash) call.reply().Integer(hash->Find(call.args()[2]).has_value());
}

void HStrLen(Call& call) {
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  const std::optional<TreeItem> item = hash->Find(call.args()[2]);
  call.reply().Integer(item ? item->value_size() : 0);
}

void HDel(Call& call) {
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  int64_t deleted = 0;
  for (const std::string_view field : call.args().subspan(2)) deleted += hash->Erase(field);
  call.reply().Integer(deleted);
}

void HIncrBy(Call& call) {
  const std::optional<int64_t> delta = ParseInteger(call.args()[3]);
  if (!delta) return call.Fail(kNotAnInteger);
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  std::array<char, kMaxIntegerBytes> digits;
  hash->Update(call.args()[2], [&](HashFields::Bytes old) -> HashFields::Bytes {
    const std::optional<int64_t> before = old ? ParseInteger(*old) : 0;
    const std::optional<int64_t> after = before ? CheckedAdd(*before, *delta) : std::nullopt;
    if (!after) {
      call.Fail(before ? kOverflow : "ERR hash value is not an integer");
      return std::nullopt;
    }
    call.reply().Integer(*after);
    return std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), *after).ptr);
  });
}

void HIncrByFloat(Call& call) {
  const std::optional<long double> delta = ParseLongDouble(call.args()[3]);
  if (!delta) return call.Fail(kNotAFloat);
  if (!std::isfinite(*delta)) return call.Fail("ERR value is NaN or Infinity");
  std::optional<HashFields> hash = OpenHash(call);
  if (!hash) return;
  std::string text;
  hash->Update(call.args()[2], [&](HashFields::Bytes old) -> HashFields::Bytes {
    const std::optional<long double> before = old ? ParseLongDouble(*old) : 0;
    if (!before || !std::isfinite(*before + *delta)) {
      call.Fail(before ? kNotFinite : "ERR hash value is not a float");
      return std::nullopt;
    }
    text = FormatLongDouble(*before + *delta);
    call.reply().Bulk(text);
    return text;
  });
}

void HRandField(Call& call) {
  const std::optional<RandomPick> pick = RandomPick::Read(call, "withvalues");
  if (!pick) return;
  if (std::optional<HashFields> hash = OpenHash(call)) pick->Reply(call, FieldsOf(*hash));
}

void HScan(Call& call) {
  const std::optional<uint64_t> cursor = ReadMemberCursor(call);
  if (!cursor) return;
  if (std::optional<HashFields> hash = OpenHash(call)) ScanMembers(call, *cursor, FieldsOf(*hash));
}

}  // namespace

std::span<const ShardBinding> HashCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"hset", HSet<false>, {.member_at = 2}},
      {"hmset", HSet<true>, {.member_at = 2}},
      {"hsetnx", HSetNx, {.member_at = 2}},
      {"hget", HGet, {.member_at = 2}},
      {"hmget", HMGet, {.member_at = 2}},
      {"hgetall", HGetAll<true, true>},
      {"hkeys", HGetAll<true, false>},
      {"hvals", HGetAll<false, true>},
      {"hlen", HLen},
      {"hexists", HExists, {.member_at = 2}},
      {"hstrlen", HStrLen},
      {"hdel", HDel, {.member_at = 2}},
      {"hincrby", HIncrBy, {.member_at = 2}},
      {"hincrbyfloat", HIncrByFloat, {.member_at = 2}},
      {"hrandfield", HRandField},
      {"hscan", HScan},
  };
  return kBindings;
}

}  // namespace ridge
