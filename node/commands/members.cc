#include "node/commands/members.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "node/commands/collection_rules.h"
#include "node/types/tree_cursor.h"
#include "protocol/glob.h"

namespace ridge {
namespace {

// The most entries that one step of a scan starts on, whatever COUNT says.
constexpr int64_t kMaxScanCount = 65'536;
constexpr int64_t kMaxRepeatedPicks = 1 << 20;

}  // namespace

std::string_view Members::NameOf(const TreeItem& item) const {
  const std::string_view key = item.key();
  return type == ValueType::kSet || key.empty() ? key : key.substr(1);
}

bool Members::Reply(Call& call, const TreeItem& item, bool with_value) const {
  call.reply().Bulk(NameOf(item));
  if (with_value && type == ValueType::kHash) call.reply().Bulk(item.value());
  if (with_value && type == ValueType::kSortedSet) {
    call.reply().Double(Decoder(item.value()).Fixed<double>());
  }
  return call.ReplyFits();
}

std::optional<uint64_t> ReadMemberCursor(Call& call) {
  const std::optional<uint64_t> cursor = ParseCursor(call.args()[2]);
  if (!cursor) call.Fail(kInvalidCursor);
  return cursor;
}

void ScanMembers(Call& call, uint64_t cursor, const Members& members) {
  int64_t count = 10;
  std::string_view pattern = "*";
  bool with_values = members.type != ValueType::kSet;
  ArgReader reader(call.args(), members.tree.exists() ? 3 : call.args().size());
  while (!reader.done()) {
    if (reader.Accept("count", 1)) {
      count = std::min(reader.IntegerIn(1, INT64_MAX, kSyntaxError), kMaxScanCount);
    } else if (reader.Accept("match", 1)) {
      pattern = reader.Word();
    } else if (reader.Accept("novalues")) {
      if (members.type != ValueType::kHash)
        reader.Fail("ERR NOVALUES option can only be used in HSCAN");
      with_values = false;
    } else if (reader.Accept("noscores")) {
      if (members.type != ValueType::kSortedSet)
        reader.Fail("ERR NOSCORES option can only be used in ZSCAN");
      with_values = false;
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  if (!reader.ok()) return call.Fail(reader.error());

  const Tree::ScanStep step = members.tree.Scan(cursor, count, members.ranks);
  ReplyWriter& reply = call.reply();
  reply.Array(2);
  reply.Bulk(std::to_string(step.next));
  const size_t start = reply.position();
  size_t found = 0;
  members.tree.ForEach(step.ranks, Order::kRising, [&](const TreeItem& item) {
    if (pattern != "*" && !GlobMatch(pattern, members.NameOf(item))) return true;
    found += with_values ? 2 : 1;
    if (!with_values || members.type == ValueType::kHash)
      return members.Reply(call, item, with_values);
    // A string in RESP3 too.
    return call.Bulk(members.NameOf(item)) &&
           call.Bulk(DoubleText(Decoder(item.value()).Fixed<double>()).view());
  });
  reply.InsertArray(start, found);
}

std::optional<RandomPick> RandomPick::Read(Call& call, std::string_view option) {
  RandomPick pick;
  ArgReader reader(call.args(), 2);
  if (option.empty() && call.args().size() > 3) reader.Fail(kSyntaxError);
  if (!reader.done()) pick.count = ReadSigned(reader);
  pick.with_values = !option.empty() && reader.Accept(option);
  reader.ExpectEnd();
  if (pick.with_values && std::abs(*pick.count) > INT64_MAX / 2) {
    reader.Fail("ERR value is out of range");
  }
  if (reader.ok()) return pick;
  call.Fail(reader.error());
  return std::nullopt;
}

void RandomPick::Reply(Call& call, const Members& members) const {
  const uint64_t size = members.ranks.size();
  ReplyWriter& reply = call.reply();
  if (size == 0) return count ? reply.Array(0) : reply.Null();
  const auto begin = [&](uint64_t picks) { with_values ? reply.Pairs(picks) : reply.Array(picks); };
  const auto add = [&](const TreeItem& item) {
    if (with_values) reply.Pair();
    return members.Reply(call, item, with_values);
  };
  const auto add_at = [&](uint64_t rank) {
    const TreeCursor cursor(members.tree, members.ranks.first + rank);
    return !cursor.found() || add(cursor.item());
  };
  if (!count) {
    add_at(call.Random(size));
  } else if (*count < -kMaxRepeatedPicks) {
    call.Fail(fmt::format("ERR at most {} elements can be picked with repeats", kMaxRepeatedPicks));
  } else if (*count < 0) {
    begin(-*count);
    const size_t start = reply.position();
    for (int64_t done = 1; done <= -*count && add_at(call.Random(size)); ++done) {
      // Large elements are refused by a sample, before gigabytes of them are copied.
      if (done == 256 && !call.ReplyFits((reply.position() - start) * (-*count / 512))) return;
    }
  } else if (static_cast<uint64_t>(*count) >= size) {
    begin(size);
    members.tree.ForEach(members.ranks, Order::kRising, add);
  } else {
    begin(*count);
    for (const uint64_t rank : PickDifferent(call, *count, size)) {
      if (!add_at(rank)) return;
    }
  }
}

// Floyd's sampling, shuffled as it goes.
std::vector<uint64_t> PickDifferent(Call& call, uint64_t count, uint64_t size) {
  std::vector<uint64_t> picks;
  absl::flat_hash_set<uint64_t> taken;
  for (uint64_t last = size - count; last < size && call.Hold(0); ++last) {
    const uint64_t pick = call.Random(last + 1);
    taken.insert(picks.emplace_back(taken.contains(pick) ? last : pick));
    std::swap(picks.back(), picks[call.Random(picks.size())]);
  }
  return picks;
}

}  // namespace ridge
