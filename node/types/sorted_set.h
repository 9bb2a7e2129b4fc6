#pragma once

#include <optional>
#include <string_view>

#include "node/types/composed_key.h"
#include "node/types/tree.h"

namespace ridge {

// A sorted set's tree has each member twice:
//
//   'm' member                 score:f64
//   's' ordered_score member   empty, or "-" for a score of -0
//
// Ranks here count members, from the lowest score.
class SortedSet {
 public:
  static constexpr ValueType kType = ValueType::kSortedSet;

  explicit SortedSet(const KeyRef& key) : tree_(key, kType) {}

  static ComposedKey NameKey(std::string_view member);
  static ComposedKey ScoreKey(double score, std::string_view member);
  static std::string_view ScoreValue(double score);

  Tree& tree() { return tree_; }
  uint64_t size() const { return tree_.size() / 2; }
  std::optional<double> ScoreOf(std::string_view member);
  uint64_t RankOf(double score, std::string_view member);
  // How many members have a lower score, or with `inclusive` one that is not higher.
  uint64_t CountBelow(double score, bool inclusive);
  // The same by name, as if all scores were equal.
  uint64_t CountBelow(std::string_view member, bool inclusive);

  using Visit = absl::FunctionRef<bool(std::string_view member, double score)>;
  void ForEach(Ranks ranks, Order order, Visit visit);
  // With ranks in the order of the members' names, which a Tree's scan takes too.
  void ForEachByName(Ranks ranks, Visit visit);

  // `decide` is given the present score, and returns the new one, which is not NaN, or nothing.
  void Update(std::string_view member,
              absl::FunctionRef<std::optional<double>(std::optional<double>)> decide);
  void Put(std::string_view member, double score) {
    Update(member, [score](std::optional<double>) { return score; });
  }
  bool Erase(std::string_view member);
  void Erase(Ranks ranks);

 private:
  uint64_t ScoreRankOf(std::string_view key);

  Tree tree_;
};

}  // namespace ridge
