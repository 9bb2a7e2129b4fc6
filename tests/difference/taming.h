#pragma once

#include <cstdint>
#include <vector>

#include "tests/difference/command.h"

namespace ridge::difference {

// Deadlines from this Unix second on are given as such, and so are the same on every server.
inline constexpr int64_t kFixedDeadlineSeconds = 8'000'000'000;

// Makes the commands of one episode cheap and their outcome definite. It looks only at their final
// words, since a mutation can put any word in any place.
class Tamer {
 public:
  explicit Tamer(bool long_strings) : long_strings_(long_strings) {}

  // Appends nothing, or the command with some words changed and perhaps others after it.
  void Add(Command command, std::vector<Command>& commands);

 private:
  bool TooCostly(const Command& command) const;
  void SpreadLifetimes(Command& command);

  bool long_strings_;
  int64_t lifetimes_ = 0;
};

bool IsHyperLogLogKey(std::string_view key);

// How a SORT orders its result.
struct SortOrder {
  explicit SortOrder(const Command& command);

  bool unsorted = false;  // BY a pattern without '*'.
  bool may_tie = false;   // Numbers that tie are ordered by their elements, but texts are not.
};

}  // namespace ridge::difference
