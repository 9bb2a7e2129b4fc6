#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/status.h"

namespace rocksdb {
class DB;
class Env;
struct Options;
class Status;
}  // namespace rocksdb

namespace ridge {

class RocksFailures;

// One RocksDB that changes only by ingesting files, and the directory around it. Only node/store/
// includes this. Destruction interrupts compaction.
//
// RocksDB takes some damage to its MANIFEST for a torn write, and silently opens an older state. So
// the directory also holds an empty file, the seal, whose name gives the sequence number that the
// database is known to have reached. A directory without one has not finished being created.
class RocksDatabase {
 public:
  static absl::StatusOr<std::unique_ptr<RocksDatabase>> Open(const rocksdb::Options& shared,
                                                             const std::string& parent,
                                                             const std::string& name, bool create);

  explicit RocksDatabase(std::string directory);
  ~RocksDatabase();

  // Thread-safe.
  rocksdb::DB& db() const { return *db_; }
  // Names this store in a failure. Thread-safe.
  absl::Status Check(const rocksdb::Status& status) const;

  int Level0Files() const;

  // The rest is for one thread at a time.

  // Waits while level 0 is full. Fails once compaction has.
  absl::Status AwaitRoom() const;
  // Where to build a file for Ingest. Open removes what is left at such paths.
  std::string NewDraftPath();
  // Atomically and durably moves a finished, synced file into the database.
  absl::Status Ingest(const std::string& draft);

 private:
  absl::Status Create(rocksdb::Options options, const std::string& parent,
                      const std::vector<std::string>& leftovers);
  absl::Status Reopen(const rocksdb::Options& options, const std::vector<std::string>& names);
  absl::Status OpenWritable(const rocksdb::Options& options);
  absl::Status AdvanceSeal();
  absl::Status SyncDirectory(const std::string& path) const;
  absl::Status Damaged(const std::string& how) const;
  std::string SealPath(uint64_t sequence) const;

  const std::string directory_;
  const std::shared_ptr<RocksFailures> failures_;
  std::unique_ptr<rocksdb::Env> env_;
  std::unique_ptr<rocksdb::DB> db_;
  uint64_t sealed_ = 0;
  uint64_t drafts_ = 0;
};

}  // namespace ridge
