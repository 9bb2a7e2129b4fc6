#include "node/store/rocks_database.h"

#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/snapshot.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <optional>
#include <thread>

#include "node/store/rocks_failures.h"
#include "node/store/rocks_options.h"

namespace ridge {
namespace {

constexpr std::string_view kSealPrefix = "SEAL-";
constexpr std::string_view kDraftPrefix = "draft-";
constexpr std::chrono::milliseconds kRoomPollInterval{5};

std::optional<uint64_t> FindSeal(const std::vector<std::string>& names) {
  std::optional<uint64_t> highest;
  for (const std::string& name : names) {
    if (!name.starts_with(kSealPrefix)) continue;
    uint64_t sequence = 0;
    std::from_chars(name.data() + kSealPrefix.size(), name.data() + name.size(), sequence);
    highest = std::max(highest.value_or(0), sequence);
  }
  return highest;
}

}  // namespace

RocksDatabase::RocksDatabase(std::string directory)
    : directory_(std::move(directory)), failures_(std::make_shared<RocksFailures>()) {}

RocksDatabase::~RocksDatabase() = default;

absl::StatusOr<std::unique_ptr<RocksDatabase>> RocksDatabase::Open(const rocksdb::Options& shared,
                                                                   const std::string& parent,
                                                                   const std::string& name,
                                                                   bool create) {
  const std::string directory = fmt::format("{}/{}", parent, name);
  auto database = std::make_unique<RocksDatabase>(directory);
  rocksdb::Options options = shared;
  ForwardRocksLog(options, directory);
  options.listeners.push_back(database->failures_);
  database->env_ = KeepTablesAfterFailure(*shared.env, database->failures_);
  options.env = database->env_.get();

  std::vector<std::string> names;
  const rocksdb::Status listed = options.env->GetChildren(directory, &names);
  if (!listed.IsNotFound()) RIDGE_RETURN_IF_ERROR(database->Check(listed));
  if (const std::optional<uint64_t> seal = FindSeal(names)) {
    database->sealed_ = *seal;
    RIDGE_RETURN_IF_ERROR(database->Reopen(options, names));
  } else if (std::ranges::any_of(names, [](const auto& file) { return file.ends_with(".sst"); })) {
    return database->Damaged("it has rows but no SEAL file");
  } else if (create) {
    RIDGE_RETURN_IF_ERROR(database->Create(options, parent, names));
  } else {
    return absl::NotFoundError(
        fmt::format("store {} is missing; restore the data directory from a backup", directory));
  }
  return database;
}

absl::Status RocksDatabase::Create(rocksdb::Options options, const std::string& parent,
                                   const std::vector<std::string>& leftovers) {
  for (const std::string& name : leftovers) {
    RIDGE_RETURN_IF_ERROR(Check(options.env->DeleteFile(directory_ + "/" + name)));
  }
  // RocksDB would make the directory, but logs an error about its absence first.
  RIDGE_RETURN_IF_ERROR(Check(options.env->CreateDirIfMissing(directory_)));
  options.create_if_missing = true;
  RIDGE_RETURN_IF_ERROR(OpenWritable(options));
  RIDGE_RETURN_IF_ERROR(SyncDirectory(parent));
  RIDGE_RETURN_IF_ERROR(Check(rocksdb::WriteStringToFile(options.env, "", SealPath(0))));
  return SyncDirectory(directory_);
}

absl::Status RocksDatabase::Reopen(const rocksdb::Options& options,
                                   const std::vector<std::string>& names) {
  // Read-only first: a writable open deletes the files that a damaged MANIFEST fails to mention.
  rocksdb::DB* opened = nullptr;
  RIDGE_RETURN_IF_ERROR(Check(rocksdb::DB::OpenForReadOnly(options, directory_, &opened)));
  const uint64_t reached = std::unique_ptr<rocksdb::DB>(opened)->GetLatestSequenceNumber();
  if (reached < sealed_) {
    return Damaged(fmt::format("its MANIFEST ends at change {} of {}", reached, sealed_));
  }
  for (const std::string& name : names) {
    if (!name.starts_with(kDraftPrefix)) continue;
    RIDGE_RETURN_IF_ERROR(Check(options.env->DeleteFile(directory_ + "/" + name)));
  }
  // This writes and syncs a new MANIFEST, so what a killed process left unsynced becomes durable.
  RIDGE_RETURN_IF_ERROR(OpenWritable(options));
  return AdvanceSeal();
}

absl::Status RocksDatabase::OpenWritable(const rocksdb::Options& options) {
  rocksdb::DB* opened = nullptr;
  RIDGE_RETURN_IF_ERROR(Check(rocksdb::DB::Open(options, directory_, &opened)));
  db_.reset(opened);
  return absl::OkStatus();
}

int RocksDatabase::Level0Files() const {
  std::string files;
  db_->GetProperty(rocksdb::DB::Properties::kNumFilesAtLevelPrefix + "0", &files);
  return std::stoi(files);
}

absl::Status RocksDatabase::AwaitRoom() const {
  while (true) {
    RIDGE_RETURN_IF_ERROR(Check(failures_->first()));
    if (Level0Files() < kMaxLevel0Files) return absl::OkStatus();
    std::this_thread::sleep_for(kRoomPollInterval);
  }
}

// No path is used twice: an ingested draft that could not be unlinked is a live table's other name.
std::string RocksDatabase::NewDraftPath() {
  return fmt::format("{}/{}{}.tmp", directory_, kDraftPrefix, ++drafts_);
}

absl::Status RocksDatabase::Ingest(const std::string& draft) {
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.write_global_seqno = false;
  // While a snapshot exists, even a file that overlaps nothing takes a new sequence number.
  const rocksdb::ManagedSnapshot snapshot(db_.get());
  RIDGE_RETURN_IF_ERROR(Check(db_->IngestExternalFile({draft}, options)));
  return AdvanceSeal();
}

absl::Status RocksDatabase::AdvanceSeal() {
  const uint64_t reached = db_->GetLatestSequenceNumber();
  if (reached == sealed_) return absl::OkStatus();
  RIDGE_RETURN_IF_ERROR(Check(db_->GetEnv()->RenameFile(SealPath(sealed_), SealPath(reached))));
  sealed_ = reached;
  return SyncDirectory(directory_);
}

absl::Status RocksDatabase::SyncDirectory(const std::string& path) const {
  std::unique_ptr<rocksdb::Directory> directory;
  RIDGE_RETURN_IF_ERROR(Check(db_->GetEnv()->NewDirectory(path, &directory)));
  return Check(directory->Fsync());
}

std::string RocksDatabase::SealPath(uint64_t sequence) const {
  return fmt::format("{}/{}{}", directory_, kSealPrefix, sequence);
}

absl::Status RocksDatabase::Damaged(const std::string& how) const {
  return absl::DataLossError(fmt::format(
      "store {} is damaged: {}; restore the data directory from a backup", directory_, how));
}

absl::Status RocksDatabase::Check(const rocksdb::Status& status) const {
  if (status.ok()) return absl::OkStatus();
  if (status.IsCorruption()) return Damaged(status.ToString());
  return absl::InternalError(fmt::format("store {}: {}", directory_, status.ToString()));
}

}  // namespace ridge
