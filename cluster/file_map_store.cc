#include "cluster/file_map_store.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/directory_watch.h"
#include "base/logging.h"
#include "base/random.h"
#include "cluster/map_medium.h"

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

absl::StatusOr<std::string> ReadUpTo(File& file, uint64_t most_bytes) {
  RIDGE_ASSIGN_OR_RETURN(const uint64_t size, file.Size());
  std::string text(std::min(size, most_bytes), '\0');
  RIDGE_RETURN_IF_ERROR(file.Read(0, text));
  return text;
}

class FileMedium final : public MapMedium {
 public:
  FileMedium(FileSystem& files, std::string directory)
      : files_(files), directory_(std::move(directory)) {}

  absl::StatusOr<std::optional<Stored>> FetchUnless(const Mark& known) override {
    RIDGE_ASSIGN_OR_RETURN(const auto file, OpenNewest());
    RIDGE_ASSIGN_OR_RETURN(const bool same, IsNewest(known, file.get()));
    if (same) return std::nullopt;
    if (file == nullptr) return Stored{};
    RIDGE_ASSIGN_OR_RETURN(std::string text, ReadUpTo(*file, UINT64_MAX));
    // Its writer may have paused or died between the link and the sync.
    RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));
    return Stored{newest_, std::move(text), PathOf(newest_)};
  }

  absl::StatusOr<bool> Replace(const Mark& last, std::string_view text) override {
    if (last.version == 0) RIDGE_RETURN_IF_ERROR(files_.CreateDirectories(directory_));
    absl::StatusOr<bool> published = Publish(last, text);
    if (absl::IsNotFound(published.status()) || absl::IsAlreadyExists(published.status())) {
      return false;
    }
    return published;
  }

  std::unique_ptr<Subscription> Watch(Task on_change) override {
    if (&files_ != &SystemFiles()) return nullptr;
    return WatchDirectory(directory_, std::string(kPrefix), std::move(on_change));
  }

  std::string url() const override { return fmt::format("{}{}", kFileScheme, directory_); }

 private:
  std::string PathOf(uint64_t version) const {
    return fmt::format("{}/{}{:010}", directory_, kPrefix, version);
  }

  // Null if there is no such version.
  absl::StatusOr<std::unique_ptr<File>> Open(uint64_t version) {
    if (version == 0) return nullptr;
    auto file = files_.Open(PathOf(version), FileSystem::Access::kReadOnly);
    if (absl::IsNotFound(file.status())) return nullptr;
    return file;
  }

  absl::StatusOr<uint64_t> HighestListed() {
    const absl::StatusOr<std::vector<std::string>> names = files_.List(directory_);
    if (absl::IsNotFound(names.status())) return 0;
    RIDGE_RETURN_IF_ERROR(names.status());
    uint64_t highest = 0;
    for (const std::string& name : *names) highest = std::max(highest, VersionNamed(name));
    return highest;
  }

  // Sets `newest_`. Null if there is no map. A version is emptied only once it has successors, so
  // one that had none after it was opened is whole.
  absl::StatusOr<std::unique_ptr<File>> OpenNewest() {
    RIDGE_ASSIGN_OR_RETURN(std::unique_ptr<File> file, Open(newest_));
    if (file == nullptr) {
      RIDGE_ASSIGN_OR_RETURN(newest_, HighestListed());
      RIDGE_ASSIGN_OR_RETURN(file, Open(newest_));
      if (file == nullptr) newest_ = 0;
    }
    for (;; ++newest_) {
      RIDGE_ASSIGN_OR_RETURN(std::unique_ptr<File> next, Open(newest_ + 1));
      if (next == nullptr) return file;
      file = std::move(next);
    }
  }

  // `file` comes from OpenNewest.
  absl::StatusOr<bool> IsNewest(const Mark& mark, File* file) const {
    if (file == nullptr || mark.version != newest_) return mark.version == newest_;
    RIDGE_ASSIGN_OR_RETURN(const std::string start, ReadUpTo(*file, mark.first_line.size()));
    return start == mark.first_line;
  }

  // Both temporary files are made before the predecessor is checked. If the folder is wiped after
  // the check they go with it, so nothing lands in a folder that has since been founded anew.
  absl::StatusOr<bool> Publish(const Mark& last, std::string_view text) {
    const std::string draft = fmt::format("{}/draft-{:016x}.tmp", directory_, RandomId());
    const std::string blank = fmt::format("{}/blank-{:016x}.tmp", directory_, RandomId());
    const absl::Cleanup tidy = [&] {
      files_.Remove(draft).IgnoreError();
      files_.Remove(blank).IgnoreError();
    };
    RIDGE_ASSIGN_OR_RETURN(const auto file, files_.Open(draft, FileSystem::Access::kBuffered));
    RIDGE_RETURN_IF_ERROR(file->Write(0, text));
    RIDGE_RETURN_IF_ERROR(file->Sync());
    RIDGE_RETURN_IF_ERROR(files_.Open(blank, FileSystem::Access::kBuffered).status());

    RIDGE_ASSIGN_OR_RETURN(const auto predecessor, OpenNewest());
    RIDGE_ASSIGN_OR_RETURN(const bool follows, IsNewest(last, predecessor.get()));
    if (!follows) return false;
    const uint64_t version = last.version + 1;
    RIDGE_RETURN_IF_ERROR(files_.Link(draft, PathOf(version)));
    RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));

    if (version > kKeptVersions) {
      // A rename never frees the name, and leaves the old contents to whoever has them open.
      const absl::Status emptied = files_.Rename(blank, PathOf(version - kKeptVersions));
      if (!emptied.ok()) Log(Severity::kWarning, "an old map stays: {}", MessageOf(emptied));
    }
    return true;
  }

  FileSystem& files_;
  const std::string directory_;
  // As last found. The search goes on from here, so the folder is listed only once.
  uint64_t newest_ = 0;
};

}  // namespace

std::unique_ptr<MapStore> MakeFileMapStore(FileSystem& files, std::string directory) {
  return MakeMapStore(std::make_unique<FileMedium>(files, std::move(directory)));
}

}  // namespace ridge
