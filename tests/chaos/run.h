#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "tests/chaos/tally.h"

namespace ridge::chaos {

struct RunOptions {
  // Prints the faults, the map's changes, the commands and the nodes' logs.
  bool traces = false;
  // Is given each error that a node logs. A broken invariant is one, and then aborts the process.
  std::function<void(std::string_view)> on_error;
};

struct RunResult {
  std::string violation;  // Empty if there is none.
  uint64_t trace_hash = 0;
  int64_t healing_ms = 0;  // From the end of the faults until the cluster was at rest.
  Tally tally;
};

// Runs a cluster under clients and faults, lets it heal, and checks all that happened. The same
// seed gives the same run, in any process and build. It borrows the process's log, random ids and
// key hash, so nothing else of Ridge exists meanwhile.
RunResult RunSeed(uint64_t seed, const RunOptions& options = {});

}  // namespace ridge::chaos
