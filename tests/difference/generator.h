#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tests/difference/command.h"

namespace ridge::difference {

// Commands for servers that start empty. Their outcome depends on no clock or layout, except as
// judge.h allows for.
struct Episode {
  int protocol = 2;
  bool heavy = false;  // It has many elements, or long ones.
  std::vector<Command> commands;
};

struct GeneratorOptions {
  std::string_view only_family;  // One of kFamilies, or empty for all.
  bool old_redis = false;        // Leave out what Redis 7.0 does differently.
};

Episode Generate(uint64_t seed, const GeneratorOptions& options);

}  // namespace ridge::difference
