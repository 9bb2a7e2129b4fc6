#pragma once

#include <cstdint>
#include <ostream>
#include <string>

#include "tests/difference/server.h"

namespace ridge::difference {

struct RunOptions {
  // The run ends after the last seed, or with the episode that reaches the number of commands.
  uint64_t first_seed = 1;
  uint64_t last_seed = UINT64_MAX - 1;
  uint64_t commands = UINT64_MAX;
  std::string only_family;
  // Seeds that are multiples of this get ballast or a restart, besides the rare ones that do
  // anyway.
  uint64_t disturb_every = UINT64_MAX;
};

struct Summary {
  uint64_t episodes = 0;
  uint64_t commands = 0;
  uint64_t errors = 0;  // Replies that are errors.
  uint64_t restarts = 0;
  uint64_t ballasts = 0;
  uint64_t differences = 0;  // A server that fails to start, answer or stop counts as one.
};

// Runs an episode for each seed, then stops `subject`. Empties both servers. Describes the first
// differences of each command name on `out`.
Summary RunEpisodes(Server& subject, Server& peer, const RunOptions& options, std::ostream& out);

}  // namespace ridge::difference
