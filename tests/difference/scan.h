#pragma once

#include <string>

#include "tests/difference/command.h"
#include "tests/difference/connection.h"

namespace ridge::difference {

// Follows a scan's cursor to the end. Returns one array of all that it finds, sorted and without
// repeats, or else the first reply that is not a page.
std::string ScanToEnd(const Command& command, Connection& connection);

}  // namespace ridge::difference
