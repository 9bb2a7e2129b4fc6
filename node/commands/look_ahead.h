#pragma once

#include <array>
#include <span>
#include <vector>

#include "node/commands/call.h"
#include "node/types/tree_scouts.h"

namespace ridge {

// Finds the ways down their trees for a window of commands, as their bindings' Seeks say.
class LookAhead {
 public:
  // `key` is the command's first, in `table`. The result is for its attempt, and is filled by Run.
  std::span<const TreeWay> Add(const Seeks& seeks, Args args, const RecordTable& table,
                               const HashedKey& key, Slot slot);
  // The ways last until the next Add.
  void Run();

 private:
  using Ways = std::array<TreeWay, 3>;  // By name, by the present score, and by the next.

  // A command that goes on to the index by score.
  struct ByScore {
    size_t scout;
    const Seeks* seeks;
    Args args;
    const RecordTable* table;
    TreePage root;
    Slot slot;
  };

  TreeScouts names_;
  TreeScouts scores_;
  std::vector<ByScore> by_score_;
  std::array<Ways, kPrefetchWindow> ways_;  // By the numbers of `names_`.
};

}  // namespace ridge
