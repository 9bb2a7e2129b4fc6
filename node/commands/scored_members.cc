#include "node/commands/scored_members.h"

#include "node/types/sorted_set.h"

namespace ridge {

void StoreSortedSet(Call& call, std::string_view name, std::span<ScoredMember> members) {
  KeyRef key = call.keys().Open(name);
  key.Delete();
  if (call.keys().doomed()) return;
  SortedSet set(key);
  for (const auto& [member, score] : members) set.Put(member, score);
  call.reply().Integer(std::ssize(members));
}

}  // namespace ridge
