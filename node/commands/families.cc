#include "node/commands/families.h"

#include <vector>

#include "base/logging.h"

namespace ridge {
namespace {

[[gnu::cold]] std::vector<ShardBinding> BindingsById() {
  std::vector<ShardBinding> by_id(CommandTable().size());
  const std::initializer_list<std::span<const ShardBinding>> families = {
      StringCommands(),      SubstringCommands(),   BitmapCommands(),      BitOpCommands(),
      BitfieldCommands(),    HyperLogLogCommands(), LcsCommands(),         MultiStringCommands(),
      CounterCommands(),     GeoCommands(),         GeoSearchCommands(),   StreamWriteCommands(),
      StreamRangeCommands(), StreamReadCommands(),  StreamGroupCommands(), StreamPendingCommands(),
      StreamClaimCommands(), StreamInfoCommands(),  ExpiryCommands(),      KeyCommands(),
      HashCommands(),        FieldExpiryCommands(), ListCommands(),        SetCommands(),
      SortedSetCommands(),   SortedRangeCommands(), SetAlgebraCommands(),  SortCommands(),
      RenameCommands(),      KeyspaceCommands(),
  };
  for (const auto family : families) {
    for (const ShardBinding& binding : family) {
      const CommandSpec* spec = FindCommand(binding.name);
      RIDGE_CHECK(spec != nullptr && by_id[spec->id()].handler == nullptr);
      by_id[spec->id()] = binding;
    }
  }
  return by_id;
}

}  // namespace

std::span<const ShardBinding> ShardBindings() {
  static const std::vector<ShardBinding> bindings = BindingsById();
  return bindings;
}

}  // namespace ridge
