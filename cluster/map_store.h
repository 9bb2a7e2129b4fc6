#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file_system.h"
#include "cluster/shard_map.h"

namespace ridge {

// Where the map is kept. Calls block, so they stay off the workers. Not thread-safe.
class MapStore {
 public:
  virtual ~MapStore() = default;

  // The newest map if its version is above `known_version`. What it returns is durable. Cheap when
  // nothing has changed.
  virtual absl::StatusOr<std::optional<ShardMap>> ReadNewer(uint64_t known_version) = 0;

  // Durably replaces version `map.version` with `map`, and returns the new version. Fails with
  // Aborted if that is no longer the newest.
  virtual absl::StatusOr<uint64_t> CompareAndSwap(const ShardMap& map) = 0;

  // For messages.
  virtual std::string url() const = 0;
};

// `url` is "file:///some/folder".
absl::StatusOr<std::unique_ptr<MapStore>> OpenMapStore(std::string_view url, FileSystem& files);

}  // namespace ridge
