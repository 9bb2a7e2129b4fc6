#pragma once

#include <set>
#include <string>

#include "base/file_system.h"
#include "cluster/shard_map.h"

namespace ridge {

// What a data directory is, kept in its file "identity". The file's version is that of the whole
// directory: its layout, its log and its rows.
struct Identity {
  static constexpr int kFormatVersion = 1;

  uint64_t disk_id = 0;
  uint64_t cluster_id = 0;  // 0 until it has joined one.
  std::set<CopyId> copies;  // Those whose stores were created, so that a lost one is noticed.
  // Copies that the map no longer places here, while their files remain. The log may have entries
  // of these, and of others up to `last_dropped` that are gone.
  std::set<CopyId> dropped;
  CopyId last_dropped{};
  bool keeps_map = false;  // A lone node has the map in its directory.

  bool operator==(const Identity&) const = default;
};

// NotFound if the directory has none.
absl::StatusOr<Identity> ReadIdentity(FileSystem& files, const std::string& directory);
absl::Status WriteIdentity(FileSystem& files, const std::string& directory,
                           const Identity& identity);

}  // namespace ridge
