#pragma once

// What a store does once its disk has failed it. Only node/store/ includes this.

#include <rocksdb/env.h>
#include <rocksdb/listener.h>

#include <memory>
#include <mutex>

namespace ridge {

// Keeps a database's first failure to compact or to write its MANIFEST, which is final.
// Thread-safe.
class RocksFailures final : public rocksdb::EventListener {
 public:
  void OnBackgroundError(rocksdb::BackgroundErrorReason, rocksdb::Status* status) override;
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status, bool* retry) override;
  rocksdb::Status first();

 private:
  std::mutex mutex_;
  rocksdb::Status first_;
};

// The files of `env`, except that no table is deleted after a failure. When the sync of its
// MANIFEST fails, ingestion deletes the new table although the MANIFEST may list it, and the
// database could never be opened again. The next open removes the tables that are not listed.
std::unique_ptr<rocksdb::Env> KeepTablesAfterFailure(rocksdb::Env& env,
                                                     std::shared_ptr<RocksFailures> failures);

}  // namespace ridge
