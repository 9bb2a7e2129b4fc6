#include "node/store/rocks_database.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <rocksdb/snapshot.h>

namespace ridge {
namespace {

using Access = RocksInstance::Access;

// More than any store holds.
constexpr uint64_t kAllFreed = uint64_t{1} << 60;

}  // namespace

absl::Status RocksDatabase::Open(bool create) {
  const std::lock_guard lock(change_mutex_);
  RIDGE_ASSIGN_OR_RETURN(const bool exists, directory_.FindSeal());
  if (exists) return Load();
  if (create && !shared_.settings.read_only) return Create();
  return absl::NotFoundError(
      fmt::format("store {} is missing; unless a peer rebuilds it, restore it from a backup",
                  directory_.path()));
}

absl::Status RocksDatabase::Create() {
  RIDGE_RETURN_IF_ERROR(directory_.Clear());
  Install(std::make_shared<RocksInstance>(shared_, directory_.path()));
  RIDGE_RETURN_IF_ERROR(OpenChecked(*instance(), Access::kCreate));
  writable_ = true;
  return directory_.CreateSeal();
}

absl::Status RocksDatabase::Load() {
  Install(std::make_shared<RocksInstance>(shared_, directory_.path()));
  RIDGE_RETURN_IF_ERROR(OpenChecked(*instance(), Access::kRead));
  if (shared_.settings.read_only) return absl::OkStatus();
  RIDGE_RETURN_IF_ERROR(directory_.RemoveDrafts());

  // A merge does not move the seal, so its estimate may be from before one.
  const std::vector<SortedRun> runs = instance()->Runs();
  const bool merged = runs.empty() || runs.front().level == shared_.options.num_levels - 1;
  freed_bytes_ = merged ? 0 : directory_.seal().freed_bytes;

  const uint64_t reached = instance()->db().GetLatestSequenceNumber();
  if (reached == directory_.seal().sequence) {
    // The MANIFEST is synced before the seal moves, but a first seal may itself be unsynced.
    return reached == 0 ? directory_.Sync() : absl::OkStatus();
  }
  // The last commit was cut short, and may not be durable. Nor is it known what it freed.
  freed_bytes_ = kAllFreed;
  const absl::Status rewritten = Writable().status();
  return absl::IsResourceExhausted(rewritten) ? directory_.SyncManifest() : rewritten;
}

absl::Status RocksDatabase::OpenChecked(RocksInstance& instance, Access access) const {
  RIDGE_RETURN_IF_ERROR(directory_.Check(instance.Open(access)));
  return directory_.Check(directory_.seal().Check(instance.db().GetLatestSequenceNumber()));
}

std::shared_ptr<RocksInstance> RocksDatabase::instance() const {
  const std::lock_guard lock(instance_mutex_);
  return instance_;
}

void RocksDatabase::Install(std::shared_ptr<RocksInstance> instance) {
  const std::lock_guard lock(instance_mutex_);
  instance_.swap(instance);
}

absl::StatusOr<std::shared_ptr<RocksInstance>> RocksDatabase::Writable() {
  if (interrupted_) return directory_.Check(rocksdb::Status::ShutdownInProgress());
  if (shared_.settings.read_only) {
    return directory_.Failure(absl::StatusCode::kFailedPrecondition, "it is open only to be read");
  }
  RIDGE_RETURN_IF_ERROR(damage_);
  std::shared_ptr<RocksInstance> old = instance();
  if (writable_) return old;

  old->Retire();
  // RocksDB's own log, which stays empty, and its temporary files would pile up while this fails.
  RIDGE_RETURN_IF_ERROR(directory_.RemoveEndingIn(".log"));
  RIDGE_RETURN_IF_ERROR(directory_.RemoveEndingIn(".dbtmp"));
  auto next = std::make_shared<RocksInstance>(shared_, directory_.path());
  RocksInstance::Succeed(*old, next);
  if (absl::Status opened = OpenChecked(*next, Access::kWrite); !opened.ok()) {
    // It would delete the tables that a damaged MANIFEST fails to mention.
    next->Retire();
    return opened;
  }
  Install(next);
  writable_ = true;
  if (interrupted_) next->Cancel(/*wait=*/false);
  RIDGE_RETURN_IF_ERROR(AdvanceSeal(*next));
  return next;
}

absl::Status RocksDatabase::AdvanceSeal(const RocksInstance& instance) {
  const uint64_t reached = instance.db().GetLatestSequenceNumber();
  if (reached == directory_.seal().sequence) return absl::OkStatus();
  return directory_.MoveSeal({reached, freed_bytes_});
}

absl::StatusOr<std::string> RocksDatabase::StartDraft() {
  const std::lock_guard lock(change_mutex_);
  RIDGE_RETURN_IF_ERROR(Writable().status());
  return directory_.NewDraftPath();
}

absl::Status RocksDatabase::Ingest(const std::string& draft, uint64_t freed_bytes) {
  const std::lock_guard lock(change_mutex_);
  RIDGE_ASSIGN_OR_RETURN(const auto instance, Writable());
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.write_global_seqno = false;
  // While a snapshot exists, even a file that overlaps nothing takes a new sequence number.
  const rocksdb::ManagedSnapshot snapshot(&instance->db());
  const rocksdb::Status ingested = instance->db().IngestExternalFile({draft}, options);
  writable_ = ingested.ok();
  RIDGE_RETURN_IF_ERROR(directory_.Check(ingested));
  freed_bytes_ += freed_bytes;
  return AdvanceSeal(*instance);
}

absl::Status RocksDatabase::CheckRoom(const RocksInstance& instance, uint64_t bytes,
                                      uint64_t freed_bytes, uint64_t reserved_bytes) const {
  const uint64_t room = directory_.Room(reserved_bytes);
  if (bytes <= room) return absl::OkStatus();
  // A full disk is relieved by merging a store that is mostly garbage.
  if (freed_bytes > bytes / 4 && instance.RowsFitIn(room)) return absl::OkStatus();
  return directory_.Check(rocksdb::Status::NoSpace(fmt::format("to merge {} bytes", bytes)));
}

absl::Status RocksDatabase::Merge(std::span<const SortedRun> runs, uint64_t reserved_bytes) {
  std::unique_lock lock(change_mutex_);
  RIDGE_ASSIGN_OR_RETURN(const auto instance, Writable());
  const std::vector<SortedRun> now = instance->Runs();
  const auto chosen = std::ranges::search(now, runs);
  if (chosen.empty()) return absl::AbortedError("the runs have changed");
  const uint64_t freed = runs.size() == now.size() ? freed_bytes_.load() : 0;
  lock.unlock();

  std::vector<std::string> tables;
  uint64_t bytes = 0;
  for (const SortedRun& run : chosen) {
    tables.insert(tables.end(), run.tables.begin(), run.tables.end());
    bytes += run.bytes;
  }
  RIDGE_RETURN_IF_ERROR(CheckRoom(*instance, bytes, freed, reserved_bytes));
  // The result goes as deep as it can, which leaves the most levels for newer runs.
  const int next_level =
      chosen.end() == now.end() ? shared_.options.num_levels : chosen.end()->level;
  const int level = std::max(0, next_level - 1);
  rocksdb::CompactionOptions options;
  options.compression = shared_.options.compression;
  if (level > 0) options.output_file_size_limit = shared_.options.target_file_size_base;
  const rocksdb::Status merged = instance->db().CompactFiles(options, tables, level);
  if (merged.IsAborted()) return absl::AbortedError("another merge is in the way");

  absl::Status status = directory_.Check(merged);
  lock.lock();
  if (status.ok()) freed_bytes_ -= freed;
  if (!status.ok() && instance == this->instance()) writable_ = false;
  if (absl::IsDataLoss(status)) damage_ = status;
  return status;
}

void RocksDatabase::Interrupt() {
  interrupted_ = true;
  instance()->Cancel(/*wait=*/false);
}

absl::Status RocksDatabase::WhileStill(absl::FunctionRef<absl::Status(const RocksInstance&)> look) {
  const std::lock_guard lock(change_mutex_);
  RIDGE_RETURN_IF_ERROR(damage_);
  const std::shared_ptr<RocksInstance> live = instance();
  live->files().HoldDeletions();
  const absl::Cleanup release = [&] { live->files().ReleaseDeletions(); };
  return look(*live);
}

absl::Status RocksDatabase::Verify() {
  const std::shared_ptr<RocksInstance> live = instance();
  live->files().HoldDeletions();
  const absl::Cleanup release = [&] { live->files().ReleaseDeletions(); };
  RocksInstance fresh(shared_, directory_.path());
  std::unique_lock lock(change_mutex_);
  RIDGE_RETURN_IF_ERROR(OpenChecked(fresh, Access::kRead));
  lock.unlock();
  return directory_.Check(fresh.VerifyTables());
}

}  // namespace ridge
