#pragma once

#include <optional>
#include <vector>

#include "tests/chaos/history.h"

namespace ridge::chaos {

// An operation's place among the states of its key. A state is named by a counter's value, a text's
// length, or the position of a register's writer plus 1. A missing key's is 0.
struct Versions {
  bool took_effect() const { return saw || made; }

  std::optional<uint64_t> saw, made;
  // It stands for some unknown increment that was sent no earlier, since they cannot be told apart.
  bool stands_in = false;
};

// One for each operation. Throws if a reply shows what no write can have made.
std::vector<Versions> FindVersions(const History& history);

}  // namespace ridge::chaos
