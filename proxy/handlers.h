#pragma once

// The router's handlers, a file for each family, bound to the command table's rows by name.

#include <span>
#include <string_view>

#include "proxy/fan_out.h"

namespace ridge {

using RouterHandler = void (*)(const RouterCall&);

// A row has one of the two: `at_once` if its route is kRouter, and otherwise `fan_out`, which for
// kKeys serves only when the keys lie in several shards.
struct RouterBinding {
  constexpr RouterBinding() = default;
  constexpr RouterBinding(std::string_view row, RouterHandler handler)
      : name(row), at_once(handler) {}
  constexpr RouterBinding(std::string_view row, FanOut::Handler handler)
      : name(row), fan_out(handler) {}

  std::string_view name;
  RouterHandler at_once = nullptr;
  FanOut::Handler fan_out = nullptr;
};

// Both handlers are null if the command has none.
const RouterBinding& FindRouterBinding(CommandId id);

std::span<const RouterBinding> ConnectionCommands();
std::span<const RouterBinding> IntrospectionCommands();
std::span<const RouterBinding> MultiKeyCommands();
std::span<const RouterBinding> DatabaseCommands();
std::span<const RouterBinding> InfoCommands();
std::span<const RouterBinding> RidgeCommands();

}  // namespace ridge
