#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace ridge::chaos {

// Ends the run.
template <typename... Values>
[[noreturn]] void Violated(fmt::format_string<Values...> format, Values&&... values) {
  throw std::runtime_error(fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace ridge::chaos
