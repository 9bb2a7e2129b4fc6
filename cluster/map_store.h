#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file_system.h"
#include "base/loop.h"
#include "cluster/shard_map.h"

namespace ridge {

// Where the map is kept. Calls block, so they stay off the workers. Not thread-safe.
//
// A store that cannot be reached, or does not answer in time, fails with Unavailable, and the call
// is worth repeating. Any other failure but Aborted needs an operator, and says what to do.
class MapStore {
 public:
  virtual ~MapStore() = default;

  // The newest map if its version is above `known_version`. What it returns is durable. Cheap when
  // nothing has changed. Fails if `known_version` is not 0 and the map is gone or has gone back.
  virtual absl::StatusOr<std::optional<ShardMap>> ReadNewer(uint64_t known_version) = 0;

  // Durably replaces version `map.version` with `map`, and returns the new version. Fails with
  // Aborted if that is no longer the newest, or if the map there is another cluster's. After
  // Unavailable the write may have landed, or may still land.
  virtual absl::StatusOr<uint64_t> CompareAndSwap(const ShardMap& map) = 0;

  // Calls `on_change` from a thread of its own within milliseconds of a change, and now and then
  // without one, until the result is destroyed, which is prompt. Safe beside the other calls. Null
  // from a store that can only be polled.
  virtual std::unique_ptr<Subscription> Watch(Task /*on_change*/) { return nullptr; }

  // For messages.
  virtual std::string url() const = 0;
};

// The values of --map, --map-user, --map-password-file, --map-ca, --map-cert and --map-key. Empty
// where not given.
struct MapAccess {
  std::string url, user, password_file, ca_file, cert_file, key_file;

  bool operator==(const MapAccess&) const = default;
};

// `access.url` is "file:///some/folder", "etcd://host:port[,host:port]/name", or the same with
// "etcds" for TLS. It connects to nothing yet.
absl::StatusOr<std::unique_ptr<MapStore>> OpenMapStore(const MapAccess& access, FileSystem& files);

}  // namespace ridge
