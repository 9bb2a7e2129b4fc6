#pragma once

#include <rocksdb/db.h>

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "node/store/rocks_files.h"
#include "node/store/rocks_shared.h"

namespace ridge {

// Tables whose keys do not overlap: a whole level, or one table of level 0.
struct SortedRun {
  bool operator==(const SortedRun&) const = default;

  int level = 0;
  uint64_t bytes = 0;
  std::vector<std::string> tables;
};

// One opening of a store's RocksDB. A store opens another to become writable, and after a failure.
// Readers keep theirs for as long as they need it. Thread-safe. Only node/store/ includes this.
class RocksInstance {
 public:
  enum class Access { kRead, kWrite, kCreate };

  RocksInstance(const RocksShared& shared, std::string directory);
  ~RocksInstance();

  // Once, before any other use. Opening to write makes a new MANIFEST, and syncs it.
  rocksdb::Status Open(Access access);
  // Ends its merges, and with `wait` waits for that. It can still be read.
  void Cancel(bool wait);
  // It will never touch the disk again, except to read.
  void Retire();
  // Readers of `predecessor` may need any file, so this deletes none while that exists. Before
  // Open.
  static void Succeed(RocksInstance& predecessor, std::shared_ptr<RocksInstance> successor);

  rocksdb::DB& db() const { return *db_; }
  RocksFiles& files() const { return *files_; }
  // Newest first.
  std::vector<SortedRun> Runs() const;
  // Whether the keys and values that reads can see take at most `bytes`. Reads up to that much, and
  // gives up if it is cancelled.
  bool RowsFitIn(uint64_t bytes) const;
  // Reads each table anew from the disk. None may be deleted meanwhile. Gives up if the stores are
  // interrupted.
  rocksdb::Status VerifyTables() const;

 private:
  const RocksShared& shared_;
  const std::string directory_;
  const std::shared_ptr<RocksFiles> files_;
  const std::unique_ptr<rocksdb::Env> env_;
  std::unique_ptr<rocksdb::DB> db_;
  std::shared_ptr<RocksInstance> successor_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace ridge
