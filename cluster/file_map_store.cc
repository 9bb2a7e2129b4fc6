#include "cluster/file_map_store.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/logging.h"
#include "base/random.h"

namespace ridge {
namespace {

constexpr std::string_view kPrefix = "map-";
constexpr uint64_t kKeptVersions = 8;

// 0 for a name that is not a version's.
uint64_t VersionNamed(std::string_view name) {
  if (!name.starts_with(kPrefix)) return 0;
  uint64_t version = 0;
  const char* end = name.data() + name.size();
  return std::from_chars(name.data() + kPrefix.size(), end, version).ptr == end ? version : 0;
}

class FileMapStore final : public MapStore {
 public:
  FileMapStore(FileSystem& files, std::string directory)
      : files_(files), directory_(std::move(directory)) {}

  absl::StatusOr<std::optional<ShardMap>> ReadNewer(uint64_t known_version) override {
    uint64_t version = known_version;
    if (version == 0) {
      RIDGE_ASSIGN_OR_RETURN(const uint64_t listed, HighestListed());
      if (listed == 0) return std::nullopt;
      version = listed - 1;
    }
    // A version is emptied only once it has successors, so one that had none after it was read was
    // read whole.
    std::optional<std::string> newest;
    for (;; ++version) {
      absl::StatusOr<std::string> text = files_.Read(PathOf(version + 1));
      if (absl::IsNotFound(text.status())) break;
      RIDGE_ASSIGN_OR_RETURN(newest, std::move(text));
    }
    if (!newest) return std::nullopt;
    RIDGE_ASSIGN_OR_RETURN(ShardMap map, DecodeMap(*newest, PathOf(version)));
    map.version = version;
    // Its writer may have paused or died between the link and the sync.
    RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));
    return map;
  }

  absl::StatusOr<uint64_t> CompareAndSwap(const ShardMap& map) override {
    if (map.version == 0) RIDGE_RETURN_IF_ERROR(files_.CreateDirectories(directory_));
    const absl::Status published = Publish(map);
    if (absl::IsNotFound(published) || absl::IsAlreadyExists(published)) return Outdated(map);
    RIDGE_RETURN_IF_ERROR(published);
    return map.version + 1;
  }

  std::string url() const override { return fmt::format("{}{}", kFileScheme, directory_); }

 private:
  std::string PathOf(uint64_t version) const {
    return fmt::format("{}/{}{:010}", directory_, kPrefix, version);
  }

  absl::Status Outdated(const ShardMap& map) const {
    return absl::AbortedError(
        fmt::format("version {} is not the newest map at {}; read it again", map.version, url()));
  }

  absl::StatusOr<uint64_t> HighestListed() {
    const absl::StatusOr<std::vector<std::string>> names = files_.List(directory_);
    if (absl::IsNotFound(names.status())) return 0;
    RIDGE_RETURN_IF_ERROR(names.status());
    uint64_t highest = 0;
    for (const std::string& name : *names) highest = std::max(highest, VersionNamed(name));
    return highest;
  }

  // Both temporary files are made before the predecessor is checked. If the folder is wiped after
  // the check they go with it, so nothing lands in a folder that has since been founded anew.
  absl::Status Publish(const ShardMap& map) {
    const std::string draft = fmt::format("{}/draft-{:016x}.tmp", directory_, RandomId());
    const std::string blank = fmt::format("{}/blank-{:016x}.tmp", directory_, RandomId());
    const absl::Cleanup tidy = [&] {
      files_.Remove(draft).IgnoreError();
      files_.Remove(blank).IgnoreError();
    };
    RIDGE_ASSIGN_OR_RETURN(const auto file, files_.Open(draft, FileSystem::Access::kBuffered));
    RIDGE_RETURN_IF_ERROR(file->Write(0, EncodeMap(map)));
    RIDGE_RETURN_IF_ERROR(file->Sync());
    RIDGE_RETURN_IF_ERROR(files_.Open(blank, FileSystem::Access::kBuffered).status());

    RIDGE_RETURN_IF_ERROR(CheckPredecessor(map));
    const uint64_t version = map.version + 1;
    RIDGE_RETURN_IF_ERROR(files_.Link(draft, PathOf(version)));
    RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));

    if (version > kKeptVersions) {
      // A rename never frees the name, and leaves the old contents to whoever has them open.
      const absl::Status emptied = files_.Rename(blank, PathOf(version - kKeptVersions));
      if (!emptied.ok()) Log(Severity::kWarning, "an old map stays: {}", MessageOf(emptied));
    }
    return absl::OkStatus();
  }

  // The newest version must be the one that `map` came from, in the same cluster.
  absl::Status CheckPredecessor(const ShardMap& map) {
    RIDGE_ASSIGN_OR_RETURN(const std::optional<ShardMap> newest,
                           ReadNewer(map.version == 0 ? 0 : map.version - 1));
    const bool matches =
        newest ? newest->version == map.version && newest->cluster_id == map.cluster_id
               : map.version == 0;
    return matches ? absl::OkStatus() : Outdated(map);
  }

  FileSystem& files_;
  const std::string directory_;
};

}  // namespace

std::unique_ptr<MapStore> MakeFileMapStore(FileSystem& files, std::string directory) {
  return std::make_unique<FileMapStore>(files, std::move(directory));
}

}  // namespace ridge
