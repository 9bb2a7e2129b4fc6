#pragma once

#include <span>
#include <string>

#include "tests/difference/command.h"
#include "tests/difference/comparison.h"

namespace ridge::difference {

// A few lines: the command, both replies, and the last of the `earlier` commands on its keys.
std::string Describe(const Difference& difference, std::span<const Command> earlier);

}  // namespace ridge::difference
