#pragma once

// Decides whether a reply is right. The server under test answers first, so that the peer can be
// made to follow its random choices.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tests/difference/command.h"
#include "tests/difference/connection.h"

namespace ridge::difference {

struct Leeway {
  int64_t clock_ms = 0;  // How far apart in time the two servers may have run one command.
  bool old_redis = false;
};

struct Mismatch {
  std::string expected;
  std::string actual;
};

// Adds what the peer has to run for a command to which the other server has answered `actual`.
void Mirror(const Command& command, std::string_view actual, Pipeline& peer);

// `peer` holds the replies to what Mirror added.
std::optional<Mismatch> Judge(const Command& command, std::string_view actual,
                              std::span<const std::string> peer, const Leeway& leeway);

}  // namespace ridge::difference
