#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/file_system.h"
#include "node/check/findings.h"
#include "node/identity.h"
#include "node/replication/log_position.h"

namespace ridge {

struct CheckedCopy {
  std::string name;
  std::optional<LogPosition> stored;  // Unless its store is unreadable.
  std::optional<Epoch> epoch;         // If the map is at hand.
};

using CheckedCopies = std::map<CopyId, CheckedCopy>;

// Checks the roll, every frame and effect, and that each copy's entries follow on from its store.
// Fails only on a newer format.
absl::Status CheckLog(FileSystem& files, const std::string& directory, const Identity& identity,
                      const CheckedCopies& copies, CheckReport& report);

}  // namespace ridge
