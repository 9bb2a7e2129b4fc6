#include "node/commands/look_ahead.h"

#include "node/types/hash_fields.h"
#include "node/types/sorted_set.h"
#include "protocol/numbers.h"

namespace ridge {

std::span<const TreeWay> LookAhead::Add(const Seeks& seeks, Args args, const RecordTable& table,
                                        const HashedKey& key, Slot slot) {
  const Cell* cell = table.Find(key);
  if (cell == nullptr || !IsCollection(cell->record()->value().type)) return {};
  const Value value = cell->record()->value();
  const TreePage root(value.bytes);
  if (root.is_leaf()) return {};
  const std::string_view member = args[seeks.member_at].substr(0, TreeWay::kKeyBytes);
  Ways& ways = ways_.at(names_.size());
  const bool by_score = value.type == ValueType::kSortedSet && seeks.score != Seeks::Score::kNone;
  if (by_score) by_score_.push_back({names_.size(), &seeks, args, &table, root, slot});
  if (value.type == ValueType::kSortedSet) {
    names_.Add(table, slot, root, SortedSet::NameKey(member), ways[0]);
  } else if (value.type == ValueType::kHash) {
    names_.Add(table, slot, root, HashFields::ValueKey(member), ways[0]);
  } else {
    names_.Add(table, slot, root, member, ways[0]);
  }
  return std::span(ways).first(by_score ? ways.size() : 1);
}

void LookAhead::Run() {
  if (names_.size() == 0) return;
  names_.Run();
  bool writes = false;
  for (const auto& [scout, seeks, args, table, root, slot] : by_score_) {
    const std::string_view member = args[seeks->member_at].substr(0, TreeWay::kKeyBytes);
    const std::optional<std::string_view> found = names_.ValueFoundBy(scout);
    const double old = Decoder(found.value_or("")).Fixed<double>();
    if (found) scores_.Add(*table, slot, root, SortedSet::ScoreKey(old, member), ways_[scout][1]);
    if (seeks->score == Seeks::Score::kPresent) continue;
    if (const std::optional<double> given = ParseDouble(args[seeks->member_at - 1])) {
      const double next = *given + (seeks->score == Seeks::Score::kAdded ? old : 0);
      scores_.Add(*table, slot, root, SortedSet::ScoreKey(next, member), ways_[scout][2]);
      writes = true;
    }
  }
  scores_.Run();
  for (size_t scout = 0; writes && scout < scores_.size(); ++scout) scores_.PrefetchLeafOf(scout);
  names_.Clear();
  scores_.Clear();
  by_score_.clear();
}

}  // namespace ridge
