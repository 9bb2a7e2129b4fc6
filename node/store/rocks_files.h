#pragma once

#include <rocksdb/file_system.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace ridge {

class RocksCache;
class RocksPins;

// The disk as one open RocksDB sees it. It checks each table as it is opened, and keeps RocksDB
// from deleting what is still needed. Thread-safe. Only node/store/ includes this.
class RocksFiles final : public rocksdb::FileSystemWrapper {
 public:
  // `cache` outlives the tables that are opened here.
  RocksFiles(const std::shared_ptr<FileSystem>& disk, RocksCache& cache, RocksPins& pins)
      : FileSystemWrapper(disk), cache_(cache), pins_(pins) {}

  // From now on nothing is deleted. RocksDB deletes the tables of a change that failed, although
  // the MANIFEST may list them, so this also happens when the MANIFEST is left in doubt. The next
  // writable open removes what is not listed.
  void StopDeleting() { stopped_ = true; }
  // Deletions are put off until each hold is released.
  void HoldDeletions();
  void ReleaseDeletions();
  // An open table has an index and filter that do not suit the memory there is.
  bool has_misfits() const { return misfits_ > 0; }

  const char* Name() const override { return "RocksFiles"; }

 private:
  using IOStatus = rocksdb::IOStatus;
  using Path = const std::string&;
  using Io = const rocksdb::IOOptions&;
  using Debug = rocksdb::IODebugContext*;
  class Manifest;
  class Directory;

  IOStatus NewRandomAccessFile(Path path, const rocksdb::FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               Debug debug) override;
  IOStatus NewWritableFile(Path path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, Debug debug) override;
  IOStatus NewDirectory(Path path, Io io, std::unique_ptr<rocksdb::FSDirectory>* directory,
                        Debug debug) override;
  IOStatus RenameFile(Path from, Path to, Io io, Debug debug) override;
  IOStatus DeleteFile(Path path, Io io, Debug debug) override;

  // The node locks its whole directory, and a failed RocksDB stays open beside its successor.
  IOStatus LockFile(Path, Io, rocksdb::FileLock** lock, Debug) override {
    *lock = nullptr;
    return IOStatus::OK();
  }

  IOStatus StopDeletingUnless(IOStatus status);

  RocksCache& cache_;
  RocksPins& pins_;
  std::atomic<int> misfits_ = 0;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  int holds_ = 0;
  std::set<std::string> held_;
};

}  // namespace ridge
