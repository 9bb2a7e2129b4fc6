#include "node/store/rocks_checkpoint.h"

#include <map>

#include "base/hash.h"
#include "base/logging.h"

namespace ridge {
namespace {

class RocksCheckpoint final : public Store::Checkpoint {
 public:
  explicit RocksCheckpoint(const RocksDatabase& database)
      : shared_(database.shared()), directory_(database.directory()) {}

  ~RocksCheckpoint() override {
    // One that stays is removed when the store is next opened for writing.
    for (const std::string& name : tables_) {
      const std::string path = directory_.PathOf(name);
      if (shared_.pins.Unpin(path)) shared_.env.DeleteFile(path).PermitUncheckedError();
    }
  }

  // Nothing is committed or deleted meanwhile, and a merge only adds to the MANIFEST.
  absl::Status Capture(const RocksInstance& instance) {
    std::vector<std::string> paths;
    uint64_t manifest_bytes = 0;
    RIDGE_RETURN_IF_ERROR(directory_.Check(
        instance.db().GetLiveFiles(paths, &manifest_bytes, /*flush_memtable=*/false)));
    for (const std::string& path : paths) {
      const std::string name = path.substr(1);
      if (name.ends_with(".sst")) {
        tables_.push_back(name);
        shared_.pins.Pin(directory_.PathOf(name));
      } else if (name.starts_with("MANIFEST-")) {
        std::string& manifest = small_files_[name] = std::string(manifest_bytes, '\0');
        RIDGE_RETURN_IF_ERROR(ReadFromDisk(name, 0, manifest));
        small_files_["CURRENT"] = name + "\n";
      }
    }
    small_files_[directory_.seal().Name()] = "";
    return absl::OkStatus();
  }

  absl::Status ListFiles() {
    std::ranges::sort(tables_);
    for (const std::string& name : tables_) {
      uint64_t bytes = 0;
      RIDGE_RETURN_IF_ERROR(
          directory_.Check(shared_.env.GetFileSize(directory_.PathOf(name), &bytes)));
      // A table's properties name the RocksDB session that wrote it, which is unique in the world,
      // and its number there.
      std::string tail(std::min<uint64_t>(bytes, kTableTailBytes), '\0');
      RIDGE_RETURN_IF_ERROR(ReadFromDisk(name, bytes - tail.size(), tail));
      files_.push_back({name, bytes, Hash(tail)});
    }
    for (const auto& [name, bytes] : small_files_) {
      files_.push_back({name, bytes.size(), Hash(bytes)});
    }
    return absl::OkStatus();
  }

  const std::vector<CheckpointFile>& files() const override { return files_; }

  absl::Status Read(size_t file, uint64_t offset, std::span<char> out) override {
    RIDGE_CHECK(file < files_.size() && offset + out.size() <= files_[file].bytes);
    if (file < tables_.size()) return ReadFromDisk(files_[file].name, offset, out);
    small_files_.at(files_[file].name).copy(out.data(), out.size(), offset);
    return absl::OkStatus();
  }

 private:
  absl::Status ReadFromDisk(const std::string& name, uint64_t offset, std::span<char> out) {
    if (name != open_name_) {
      open_name_.clear();
      RIDGE_RETURN_IF_ERROR(
          directory_.Check(shared_.env.NewRandomAccessFile(directory_.PathOf(name), &open_, {})));
      open_name_ = name;
    }
    rocksdb::Slice read;
    RIDGE_RETURN_IF_ERROR(directory_.Check(open_->Read(offset, out.size(), &read, out.data())));
    return read.size() == out.size() ? absl::OkStatus()
                                     : directory_.Damaged(name + " is too short");
  }

  const RocksShared& shared_;
  const RocksDirectory& directory_;
  std::vector<std::string> tables_;  // Pinned, and the first of `files_`.
  std::map<std::string, std::string> small_files_;
  std::vector<CheckpointFile> files_;
  std::string open_name_;
  std::unique_ptr<rocksdb::RandomAccessFile> open_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store::Checkpoint>> TakeRocksCheckpoint(RocksDatabase& database) {
  auto checkpoint = std::make_unique<RocksCheckpoint>(database);
  RIDGE_RETURN_IF_ERROR(database.WhileStill(
      [&](const RocksInstance& instance) { return checkpoint->Capture(instance); }));
  RIDGE_RETURN_IF_ERROR(checkpoint->ListFiles());
  return checkpoint;
}

}  // namespace ridge
