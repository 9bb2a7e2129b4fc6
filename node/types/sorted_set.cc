#include "node/types/sorted_set.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "node/types/tree_cursor.h"

namespace ridge {
namespace {

constexpr char kByMember = 'm', kByScore = 's';
constexpr uint64_t kSignBit = uint64_t{1} << 63;

// The two zeros sort as one.
uint64_t Ordered(double score) {
  const auto bits = std::bit_cast<uint64_t>(score == 0 ? 0 : score);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

double FromOrdered(uint64_t bits) {
  return std::bit_cast<double>((bits & kSignBit) != 0 ? bits & ~kSignBit : ~bits);
}

double ScoreIn(const TreeItem& item) { return Decoder(item.value()).Fixed<double>(); }

}  // namespace

ComposedKey SortedSet::NameKey(std::string_view member) { return ComposedKey(kByMember, member); }

ComposedKey SortedSet::ScoreKey(double score, std::string_view member) {
  return ComposedKey(kByScore, Ordered(score), member);
}

std::string_view SortedSet::ScoreValue(double score) {
  return score == 0 && std::signbit(score) ? "-" : "";
}

std::optional<double> SortedSet::ScoreOf(std::string_view member) {
  const std::optional<TreeItem> item = tree_.Find(NameKey(member));
  return item ? std::optional(ScoreIn(*item)) : std::nullopt;
}

uint64_t SortedSet::ScoreRankOf(std::string_view key) {
  return std::max(tree_.RankOf(key), size()) - size();
}

uint64_t SortedSet::RankOf(double score, std::string_view member) {
  return ScoreRankOf(ScoreKey(score, member));
}

uint64_t SortedSet::CountBelow(double score, bool inclusive) {
  return ScoreRankOf(ComposedKey(kByScore, Ordered(score) + (inclusive ? 1 : 0)));
}

uint64_t SortedSet::CountBelow(std::string_view member, bool inclusive) {
  const TreeCursor cursor(tree_, NameKey(member));
  return cursor.rank() + (inclusive && cursor.found() ? 1 : 0);
}

void SortedSet::ForEach(Ranks ranks, Order order, Visit visit) {
  tree_.ForEach({size() + ranks.first, size() + ranks.end}, order, [&](const TreeItem& item) {
    ComposedKeyReader key(item.key());
    const double score = FromOrdered(key.Number());
    return visit(key.rest(), item.value_size() == 0 ? score : -score);
  });
}

void SortedSet::ForEachByName(Ranks ranks, Visit visit) {
  tree_.ForEach({ranks.first, std::min(ranks.end, size())}, Order::kRising,
                [&](const TreeItem& item) {
                  return visit(ComposedKeyReader(item.key()).rest(), ScoreIn(item));
                });
}

void SortedSet::Update(std::string_view member,
                       absl::FunctionRef<std::optional<double>(std::optional<double>)> decide) {
  const ComposedKey name = NameKey(member);
  TreeCursor cursor(tree_, name);
  const std::optional<double> old =
      cursor.found() ? std::optional(ScoreIn(cursor.item())) : std::nullopt;
  const std::optional<double> wanted = decide(old);
  if (!wanted || wanted == old) return;
  const double score = *wanted;
  old ? cursor.SetValue(BytesOf(score)) : cursor.Insert(name, BytesOf(score));
  if (old) tree_.Erase(ScoreKey(*old, member));
  tree_.Put(ScoreKey(score, member), ScoreValue(score));
}

bool SortedSet::Erase(std::string_view member) {
  TreeCursor cursor(tree_, NameKey(member));
  if (!cursor.found()) return false;
  const double score = ScoreIn(cursor.item());
  cursor.Erase();
  tree_.Erase(ScoreKey(score, member));
  return true;
}

void SortedSet::Erase(Ranks ranks) {
  if (ranks.size() == size()) return tree_.key().Delete();
  std::vector<std::string> members;
  size_t bytes = 0;
  ForEach(ranks, Order::kRising, [&](std::string_view member, double) {
    bytes += sizeof(std::string) + members.emplace_back(member).size();
    return tree_.doomed() || tree_.key().attempt().MayWrite(bytes);
  });
  tree_.Erase({size() + ranks.first, size() + ranks.end});
  std::ranges::sort(members);
  for (const std::string& member : members) tree_.Erase(NameKey(member));
}

}  // namespace ridge
