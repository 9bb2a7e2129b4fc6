#include "node/commands/set_algebra.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>

namespace ridge {
namespace {

// Infinity less infinity, or times zero.
double ZeroForNan(double score) { return std::isnan(score) ? 0 : score; }

}  // namespace

uint64_t SetAlgebra::Operand::size() const {
  return std::visit([](const auto& each) { return each.size(); }, set);
}

std::optional<double> SetAlgebra::Operand::ScoreOf(std::string_view member) {
  if (auto* sorted = std::get_if<SortedSet>(&set)) return sorted->ScoreOf(member);
  return std::get<SetTree>(set).Find(member) ? std::optional(1.0) : std::nullopt;
}

void SetAlgebra::Operand::ForEach(SortedSet::Visit visit) {
  if (auto* sorted = std::get_if<SortedSet>(&set)) return sorted->ForEachByName({0, size()}, visit);
  std::get<SetTree>(set).ForEach({0, size()}, Order::kRising,
                                 [&](const TreeItem& item) { return visit(item.key(), 1); });
}

bool SetAlgebra::Open(Args names, bool takes_sorted) {
  for (const std::string_view name : names) {
    const KeyRef key = call_.keys().Open(name);
    if (takes_sorted && key.type() == ValueType::kSortedSet) {
      operands_.push_back({.set = SortedSet(key), .position = size()});
    } else if (Require(call_, key, ValueType::kSet) && call_.Hold(sizeof(Operand))) {
      operands_.push_back({.set = SetTree(key), .position = size()});
    } else {
      return false;
    }
  }
  return true;
}

double SetAlgebra::Join(double so_far, double score) const {
  if (aggregate_ == Aggregate::kSum) return ZeroForNan(so_far + score);
  return (aggregate_ == Aggregate::kMin ? score < so_far : score > so_far) ? score : so_far;
}

void SetAlgebra::Compute(Operation operation, SortedSet::Visit visit) {
  const bool subtracts = operation == Operation::kDifference;
  // The smallest first, which is also the order in which Redis adds scores up.
  if (!subtracts) {
    std::ranges::sort(operands_, {},
                      [](const Operand& each) { return std::pair(each.size(), each.position); });
  }
  if (operation == Operation::kUnion) return Unite(visit);
  operands_.front().ForEach([&](std::string_view member, double first_score) {
    double score = ZeroForNan(first_score * operands_.front().weight);
    for (Operand& other : std::span(operands_).subspan(1)) {
      const std::optional<double> its = other.ScoreOf(member);
      if (its.has_value() == subtracts) return true;
      if (its) score = Join(score, *its * other.weight);
    }
    return visit(member, score);
  });
}

void SetAlgebra::Unite(SortedSet::Visit visit) {
  absl::flat_hash_map<std::string, double> scores;
  for (Operand& operand : operands_) {
    operand.ForEach([&](std::string_view member, double its) {
      const double score = ZeroForNan(its * operand.weight);
      const auto [found, added] = scores.try_emplace(std::string(member), score);
      if (!added) found->second = Join(found->second, score);
      return !added || call_.Hold(member.size());
    });
  }
  for (const auto& [member, score] : scores) {
    if (!visit(member, score)) return;
  }
}

}  // namespace ridge
