#include <catch2/catch.hpp>

#include "node/commands/call.h"

namespace ridge {
namespace {

TEST_CASE("every command that is routed by its keys has a shard handler") {
  for (const CommandSpec& spec : CommandTable()) {
    CAPTURE(spec.name);
    if (spec.route == Route::kKeys) CHECK(ShardBindings()[spec.id()].handler != nullptr);
    if (spec.route == Route::kRouter) CHECK(ShardBindings()[spec.id()].handler == nullptr);
  }
}

TEST_CASE("an id beyond the table has no handler") {
  CHECK(ShardBindings().size() == CommandTable().size());
}

}  // namespace
}  // namespace ridge
