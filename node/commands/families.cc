#include "node/commands/families.h"

#include <vector>

#include "base/logging.h"

namespace ridge {
namespace {

[[gnu::cold]] std::vector<ShardHandler> HandlersById() {
  std::vector<ShardHandler> handlers(CommandTable().size());
  const std::initializer_list<std::span<const ShardBinding>> families = {
      // clang-format off
      StringCommands(),
      SubstringCommands(),
      BitmapCommands(),
      BitOpCommands(),
      BitfieldCommands(),
      HyperLogLogCommands(),
      LcsCommands(),
      MultiStringCommands(),
      CounterCommands(),
      GeoCommands(),
      GeoSearchCommands(),
      StreamWriteCommands(),
      StreamRangeCommands(),
      StreamReadCommands(),
      StreamGroupCommands(),
      StreamPendingCommands(),
      StreamClaimCommands(),
      StreamInfoCommands(),
      ExpiryCommands(),
      KeyCommands(),
      HashCommands(),
      FieldExpiryCommands(),
      ListCommands(),
      SetCommands(),
      SortedSetCommands(),
      SortedRangeCommands(),
      SetAlgebraCommands(),
      SortCommands(),
      RenameCommands(),
      KeyspaceCommands(),
      // clang-format on
  };
  for (const auto family : families) {
    for (const ShardBinding& binding : family) {
      const CommandSpec* spec = FindCommand(binding.name);
      RIDGE_CHECK(spec != nullptr && handlers[spec->id()] == nullptr);
      handlers[spec->id()] = binding.handler;
    }
  }
  return handlers;
}

}  // namespace

ShardHandler FindShardHandler(CommandId id) {
  static const std::vector<ShardHandler> handlers = HandlersById();
  return id < handlers.size() ? handlers[id] : nullptr;
}

}  // namespace ridge
