#pragma once

#include <optional>
#include <vector>

#include "node/commands/call.h"
#include "node/types/tree.h"

namespace ridge {

// The fields of a hash, or the members of a set or a sorted set, in the order of their names. Their
// scans and random picks are alike.
struct Members {
  ValueType type;
  Tree& tree;
  Ranks ranks;

  std::string_view NameOf(const TreeItem& item) const;
  // Its name, and perhaps its value or score. Returns whether the reply still fits.
  bool Reply(Call& call, const TreeItem& item, bool with_value) const;
};

// Gives nothing after answering with an error.
std::optional<uint64_t> ReadMemberCursor(Call& call);
// The rest of HSCAN, SSCAN and ZSCAN.
void ScanMembers(Call& call, uint64_t cursor, const Members& members);

// The words of HRANDFIELD, SRANDMEMBER and ZRANDMEMBER.
struct RandomPick {
  std::optional<int64_t> count;  // If negative, with repeats.
  bool with_values = false;

  // `option` asks for values, if there is one. Gives nothing after answering with an error.
  static std::optional<RandomPick> Read(Call& call, std::string_view option);
  void Reply(Call& call, const Members& members) const;
};

// `count` different numbers below `size`, which is more, or fewer if the command is refused.
std::vector<uint64_t> PickDifferent(Call& call, uint64_t count, uint64_t size);

}  // namespace ridge
