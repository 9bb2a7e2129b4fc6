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

// One element of an array that began with Pairs, or else with Array. Returns whether it fits.
[[gnu::flatten]] inline bool ReplyWithScored(Call& call, std::string_view member, double score,
                                             bool with_score) {
  if (with_score) call.reply().Pair();
  call.reply().Bulk(member);
  if (with_score) call.reply().Double(score);
  return call.ReplyFits();
}

// Replaces the key, whatever it holds, with a sorted set of `members`, which differ, and answers
// with their number. The command reads nothing after this.
void StoreSortedSet(Call& call, std::string_view name, std::span<ScoredMember> members);

}  // namespace ridge
