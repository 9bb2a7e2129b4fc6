#pragma once

#include <span>
#include <string>
#include <string_view>

#include "node/commands/call.h"

namespace ridge {

struct ScoredMember {
  std::string member;
  double score = 0;
};

// Replaces the key, whatever it holds, with a sorted set of `members`, which differ, and answers
// with their number. The command reads nothing after this.
void StoreSortedSet(Call& call, std::string_view name, std::span<ScoredMember> members);

}  // namespace ridge
