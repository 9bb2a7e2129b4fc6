#include "node/store/rocks_import.h"

#include <fmt/core.h>

#include "base/logging.h"
#include "node/store/rocks_instance.h"

namespace ridge {
namespace {

// So that the log's syncs never queue behind much, and a power cut costs little.
constexpr uint64_t kSyncEveryBytes = uint64_t{4} << 20;

bool IsNumberBetween(std::string_view prefix, std::string_view name, std::string_view suffix) {
  if (!name.starts_with(prefix) || !name.ends_with(suffix)) return false;
  name = name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
  return !name.empty() && name.find_first_not_of("0123456789") == std::string_view::npos;
}

// Nothing unless these could be the files of a checkpoint.
std::optional<Seal> SealOf(std::span<const CheckpointFile> files) {
  std::optional<Seal> seal;
  std::set<std::string_view> names;
  for (const auto& [name, bytes, fingerprint] : files) {
    if (!names.insert(name).second) return std::nullopt;
    if (IsNumberBetween("", name, ".sst") || IsNumberBetween("MANIFEST-", name, "") ||
        name == "CURRENT") {
      continue;
    }
    if (seal || bytes > 0) return std::nullopt;
    seal = Seal::Named(name);
    if (!seal || seal->Name() != name) return std::nullopt;
  }
  return seal;
}

class RocksImport final : public StoreImport {
 public:
  RocksImport(RocksStaging staging, std::vector<CheckpointFile> files, std::vector<uint64_t> staged)
      : staging_(std::move(staging)),
        files_(std::move(files)),
        staged_(std::move(staged)),
        synced_(files_.size()) {}

  const std::vector<uint64_t>& staged() const override { return staged_; }

  absl::Status Append(size_t file, std::string_view bytes) override {
    RIDGE_CHECK(file < files_.size() && staged_[file] + bytes.size() <= files_[file].bytes);
    RIDGE_RETURN_IF_ERROR(Open(file));
    RIDGE_RETURN_IF_ERROR(folder_.Check(open_->Append(bytes)));
    staged_[file] += bytes.size();
    if (staged_[file] < std::min(files_[file].bytes, synced_[file] + kSyncEveryBytes)) {
      return absl::OkStatus();
    }
    RIDGE_RETURN_IF_ERROR(Sync(file));
    return CheckRoom();
  }

  absl::Status Finish() override {
    for (size_t file = 0; file < files_.size(); ++file) {
      RIDGE_CHECK(staged_[file] == files_[file].bytes);
      if (synced_[file] < staged_[file]) RIDGE_RETURN_IF_ERROR(Sync(file));
    }
    open_.reset();
    RIDGE_RETURN_IF_ERROR(folder_.Sync());
    const rocksdb::Status verified = Verify();
    if (verified.ok()) return folder_.CreateSeal();
    if (verified.IsShutdownInProgress()) return folder_.Check(verified);
    // Damage comes under many names, and files that stayed would fail in the same way for ever.
    RIDGE_RETURN_IF_ERROR(folder_.Erase());
    RIDGE_RETURN_IF_ERROR(folder_.SyncParent());
    return folder_.Failure(absl::StatusCode::kDataLoss,
                           "the copied files are damaged: " + verified.ToString());
  }

  absl::Status CheckRoom() const {
    uint64_t missing = 0;
    for (size_t file = 0; file < files_.size(); ++file)
      missing += files_[file].bytes - staged_[file];
    if (missing <= folder_.Room(/*reserved_bytes=*/0)) return absl::OkStatus();
    return folder_.Check(rocksdb::Status::NoSpace(fmt::format("to copy {} bytes", missing)));
  }

 private:
  absl::Status Open(size_t file) {
    if (open_ && open_file_ == file) return absl::OkStatus();
    open_file_ = file;
    return folder_.Check(env_.ReopenWritableFile(folder_.PathOf(files_[file].name), &open_, {}));
  }

  absl::Status Sync(size_t file) {
    RIDGE_RETURN_IF_ERROR(Open(file));
    if (const rocksdb::Status synced = open_->Sync(); !synced.ok()) {
      // A second sync could succeed without having written it.
      env_.DeleteFile(folder_.PathOf(files_[file].name)).PermitUncheckedError();
      return folder_.Check(synced);
    }
    const bool first = std::exchange(synced_[file], staged_[file]) == 0;
    return first ? folder_.Sync() : absl::OkStatus();
  }

  rocksdb::Status Verify() const {
    RocksInstance instance(staging_.shared(), folder_.path());
    if (rocksdb::Status opened = instance.Open(RocksInstance::Access::kRead); !opened.ok()) {
      return opened;
    }
    const rocksdb::Status reached = folder_.seal().Check(instance.db().GetLatestSequenceNumber());
    return reached.ok() ? instance.VerifyTables() : reached;
  }

  RocksStaging staging_;
  RocksDirectory& folder_ = staging_.folder();
  rocksdb::Env& env_ = staging_.shared().env;
  const std::vector<CheckpointFile> files_;
  std::vector<uint64_t> staged_;
  std::vector<uint64_t> synced_;  // By this import: an earlier one may have been killed.
  std::unique_ptr<rocksdb::WritableFile> open_;
  size_t open_file_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<StoreImport>> StartRocksImport(RocksStaging staging,
                                                              std::vector<CheckpointFile> files) {
  const std::optional<Seal> seal = SealOf(files);
  if (!seal) {
    return staging.folder().Failure(absl::StatusCode::kInvalidArgument,
                                    "the files to copy are not those of a store");
  }
  staging.folder().ExpectSeal(*seal);
  RIDGE_ASSIGN_OR_RETURN(std::vector<uint64_t> staged, staging.Prepare(files));
  auto import =
      std::make_unique<RocksImport>(std::move(staging), std::move(files), std::move(staged));
  RIDGE_RETURN_IF_ERROR(import->CheckRoom());
  return import;
}

}  // namespace ridge
