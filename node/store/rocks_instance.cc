#include "node/store/rocks_instance.h"

#include <rocksdb/convenience.h>
#include <rocksdb/sst_file_reader.h>

namespace ridge {

RocksInstance::RocksInstance(const RocksShared& shared, std::string directory)
    : shared_(shared),
      directory_(std::move(directory)),
      files_(std::make_shared<RocksFiles>(shared.env.GetFileSystem(), *shared.cache, shared.pins)),
      env_(rocksdb::NewCompositeEnv(files_)) {}

RocksInstance::~RocksInstance() {
  db_.reset();
  if (successor_) successor_->files_->ReleaseDeletions();
}

rocksdb::Status RocksInstance::Open(Access access) {
  rocksdb::Options options = shared_.options;
  options.env = env_.get();
  options.create_if_missing = access == Access::kCreate;
  options.info_log = MakeRocksLogger(directory_, shared_.log_quiet_until);
  rocksdb::DB* opened = nullptr;
  rocksdb::Status status = access == Access::kRead
                               ? rocksdb::DB::OpenForReadOnly(options, directory_, &opened)
                               : rocksdb::DB::Open(options, directory_, &opened);
  db_.reset(opened);
  return status;
}

void RocksInstance::Cancel(bool wait) {
  cancelled_ = true;
  rocksdb::CancelAllBackgroundWork(db_.get(), wait);
}

void RocksInstance::Retire() {
  if (db_) Cancel(/*wait=*/true);
  files_->StopDeleting();
}

void RocksInstance::Succeed(RocksInstance& predecessor, std::shared_ptr<RocksInstance> successor) {
  successor->files_->HoldDeletions();
  predecessor.successor_ = std::move(successor);
}

std::vector<SortedRun> RocksInstance::Runs() const {
  rocksdb::ColumnFamilyMetaData metadata;
  db_->GetColumnFamilyMetaData(&metadata);
  std::vector<SortedRun> runs;
  for (const rocksdb::LevelMetaData& level : metadata.levels) {
    for (const rocksdb::SstFileMetaData& table : level.files) {
      if (level.level == 0 || &table == level.files.data()) runs.push_back({.level = level.level});
      runs.back().bytes += table.size;
      runs.back().tables.push_back(table.name);
    }
  }
  return runs;
}

bool RocksInstance::RowsFitIn(uint64_t bytes) const {
  const std::unique_ptr<rocksdb::Iterator> row(db_->NewIterator({}));
  uint64_t seen = 0;
  for (row->SeekToFirst(); row->Valid(); row->Next()) {
    seen += row->key().size() + row->value().size();
    if (seen > bytes || cancelled_) return false;
  }
  return true;
}

rocksdb::Status RocksInstance::VerifyTables() const {
  const rocksdb::Options options = SharedRocksOptions(*env_, 0, MakeUncachedTableFactory());
  for (const SortedRun& run : Runs()) {
    for (const std::string& name : run.tables) {
      if (shared_.interrupted) return rocksdb::Status::ShutdownInProgress();
      rocksdb::SstFileReader table(options);
      rocksdb::Status status = table.Open(directory_ + name);
      if (status.ok()) status = table.VerifyChecksum();
      if (!status.ok()) return status;
    }
  }
  return rocksdb::Status::OK();
}

}  // namespace ridge
