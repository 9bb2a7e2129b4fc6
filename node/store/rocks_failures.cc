#include "node/store/rocks_failures.h"

#include <rocksdb/file_system.h>

namespace ridge {
namespace {

class TableKeeper final : public rocksdb::FileSystemWrapper {
 public:
  TableKeeper(rocksdb::Env& env, std::shared_ptr<RocksFailures> failures)
      : FileSystemWrapper(env.GetFileSystem()), failures_(std::move(failures)) {}

  const char* Name() const override { return "TableKeeper"; }

  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override {
    if (path.ends_with(".sst") && !failures_->first().ok()) return rocksdb::IOStatus::OK();
    return target()->DeleteFile(path, options, debug);
  }

 private:
  const std::shared_ptr<RocksFailures> failures_;
};

}  // namespace

void RocksFailures::OnBackgroundError(rocksdb::BackgroundErrorReason, rocksdb::Status* status) {
  const std::lock_guard lock(mutex_);
  if (first_.ok()) first_ = *status;
}

void RocksFailures::OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status,
                                         bool* retry) {
  *retry = false;
}

rocksdb::Status RocksFailures::first() {
  const std::lock_guard lock(mutex_);
  return first_;
}

std::unique_ptr<rocksdb::Env> KeepTablesAfterFailure(rocksdb::Env& env,
                                                     std::shared_ptr<RocksFailures> failures) {
  return rocksdb::NewCompositeEnv(std::make_shared<TableKeeper>(env, std::move(failures)));
}

}  // namespace ridge
