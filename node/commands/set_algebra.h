#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "node/commands/collection_rules.h"
#include "node/types/sorted_set.h"

namespace ridge {

// The union, intersection or difference of sets and sorted sets. A set's members score 1.
class SetAlgebra {
 public:
  enum class Operation : uint8_t { kUnion, kIntersection, kDifference };
  enum class Aggregate : uint8_t { kSum, kMin, kMax };

  explicit SetAlgebra(Call& call) : call_(call) {}

  // Returns false after answering WRONGTYPE.
  bool Open(Args names, bool takes_sorted);
  size_t size() const { return operands_.size(); }
  void SetWeight(size_t operand, double weight) { operands_[operand].weight = weight; }
  void set_aggregate(Aggregate aggregate) { aggregate_ = aggregate; }

  // Visits the result, in no order, while `visit` says so. Only once.
  void Compute(Operation operation, SortedSet::Visit visit);

 private:
  struct Operand {
    std::variant<SetTree, SortedSet> set;
    double weight = 1;
    size_t position = 0;

    uint64_t size() const;
    // These give scores before their weights.
    std::optional<double> ScoreOf(std::string_view member);
    void ForEach(SortedSet::Visit visit);
  };

  double Join(double so_far, double score) const;
  void Unite(SortedSet::Visit visit);

  Call& call_;
  std::vector<Operand> operands_;
  Aggregate aggregate_ = Aggregate::kSum;
};

}  // namespace ridge
