#pragma once

#include "node/check/index_check.h"

namespace ridge {

// Checks that a sorted set's index by score is just what its index by member calls for.
class ScoreCheck final : public IndexCheck {
 public:
  void Add(const TreeEntry& entry, HashRest hash) override;
  std::string Fault(const Value&) const override {
    return balance_ == 0 ? "" : "has indexes by member and by score that disagree";
  }

 private:
  uint64_t balance_ = 0;
};

}  // namespace ridge
