#include "proxy/handlers.h"

#include <vector>

#include "base/logging.h"

namespace ridge {

const RouterBinding& FindRouterBinding(CommandId id) {
  static const std::vector<RouterBinding> by_id = [] {
    std::vector<RouterBinding> bindings(CommandTable().size());
    for (const auto family : {ConnectionCommands(), IntrospectionCommands(), MultiKeyCommands(),
                              DatabaseCommands(), InfoCommands(), RidgeCommands()}) {
      for (const RouterBinding& binding : family) {
        const CommandSpec* spec = FindCommand(binding.name);
        RIDGE_CHECK(spec != nullptr);
        bindings[spec->id()] = binding;
      }
    }
    return bindings;
  }();
  return by_id[id];
}

}  // namespace ridge
