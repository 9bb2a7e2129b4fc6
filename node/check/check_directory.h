#pragma once

// Checks data directories that no node is using. Calls block, and change nothing.

#include <absl/functional/function_ref.h>

#include <memory>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "node/check/findings.h"
#include "node/store/store.h"

namespace ridge {

struct CheckScope {
  std::string map;                 // Empty if it is kept elsewhere.
  std::vector<std::string> nodes;  // Their data directories.
};

// `path` is a node's data directory, or a folder with a map and such directories. Fails otherwise.
absl::StatusOr<CheckScope> FindScope(FileSystem& files, const std::string& path);

// Gives read-only stores for the folder of a node's stores.
using OpenStores = absl::FunctionRef<std::unique_ptr<StoreFactory>(const std::string&)>;

// Damage goes to `report`, and the check goes on. Fails only on a newer format.
absl::Status RunCheck(FileSystem& files, const CheckScope& scope, OpenStores open_stores,
                      CheckReport& report);

}  // namespace ridge
