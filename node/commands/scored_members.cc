#include "node/commands/scored_members.h"

#include "node/commands/key_rules.h"
#include "node/types/sorted_set.h"

namespace ridge {

void StoreSortedSet(Call& call, std::string_view name, std::span<ScoredMember> members) {
  SortedSet set(EmptiedKey(call, name));
  for (size_t at = 0; at < members.size() && call.going(); ++at) {
    set.Put(members[at].member, members[at].score);
  }
  call.reply().Integer(std::ssize(members));
}

}  // namespace ridge
