#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/file_system.h"

namespace rocksdb {
class Env;
}

namespace ridge {

struct FakeInode;

// What a crash does to everything that is not yet synced.
enum class Loss {
  // Only the process dies. All is still there, and what was unsynced still is.
  kNone,
  kDropUnsynced,
  // Each overwritten 512-byte sector holds its old bytes, its new ones or garbage. A random prefix
  // of each directory's name changes survives. An appended tail is cut at a random length but is
  // not garbled, as on ext4 and XFS; RocksDB's MANIFEST relies on that.
  kTear,
};

// A disk in memory that promises no more than POSIX: a file's bytes are durable after a sync of the
// file, and a name after a sync of its directory. It starts with an empty root, which is also where
// relative paths start. Thread-safe; outlives its open files.
class FakeDisk final : public FileSystem {
 public:
  // Is given the path as its user spelled it, for a file when it was opened.
  using PathFilter = std::function<bool(const std::string& path)>;

  class Handle : public File {
   public:
    // Fewer bytes at the end of the file.
    virtual std::string ReadAt(uint64_t offset, size_t size) const = 0;
    virtual uint64_t size() const = 0;
  };

  FakeDisk();
  ~FakeDisk() override;

  // The same files, for RocksDB.
  rocksdb::Env* env() { return env_.get(); }

  // Counts writes, syncs and changes of names.
  uint64_t steps() const;
  // Calls `hook` after each step, on the thread that made it, while other threads are kept off the
  // disk. The hook may call AfterPowerCut. Null removes it, as it does the filters below.
  void OnStep(std::function<void()> hook);
  // A new disk, without hook or filters, that holds what a crash right now would leave.
  std::unique_ptr<FakeDisk> AfterPowerCut(Loss loss, uint64_t seed) const;

  // Syncs of these files and directories succeed but do nothing.
  void IgnoreSyncs(PathFilter filter);
  // Writes and syncs of these files and directories fail, and do nothing.
  void FailWrites(PathFilter filter);
  // Syncs of these files and directories fail, and leave what was written unsynced.
  void FailSyncs(PathFilter filter);
  // Sets the capacity so that this much is free. A write that needs more takes what there is, and
  // fails. Files take whole blocks. The capacity outlasts a power cut.
  void LeaveFree(uint64_t bytes);
  // Durably inverts a byte that exists. Not a step.
  void FlipByte(const std::string& path, uint64_t offset);

  absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path, Access access) override;
  absl::StatusOr<std::vector<std::string>> List(const std::string& directory) override;
  absl::Status Rename(const std::string& from, const std::string& to) override;
  absl::Status Link(const std::string& from, const std::string& to) override;
  absl::Status Remove(const std::string& path) override;
  absl::Status CreateDirectories(const std::string& path) override;
  absl::Status SyncDirectory(const std::string& path) override;
  absl::StatusOr<DiskSpace> Space(const std::string& path) override;

  // What RocksDB needs besides.
  absl::StatusOr<std::unique_ptr<Handle>> OpenHandle(const std::string& path, bool create,
                                                     Access access = Access::kBuffered);
  // Makes one directory, not durably, or fails with AlreadyExists.
  absl::Status MakeDirectory(const std::string& path);

 private:
  class OpenFile;
  struct Place;

  absl::StatusOr<Place> Locate(const std::string& path) const;
  absl::StatusOr<Place> LocateExisting(const std::string& path) const;
  absl::Status AddName(const std::string& path, std::shared_ptr<FakeInode> inode);
  absl::Status CheckWritable(const std::string& path) const;
  absl::Status SyncInode(FakeInode& inode, const std::string& path);
  absl::Status Step();
  uint64_t FreeBytes() const;

  mutable std::recursive_mutex mutex_;
  std::shared_ptr<FakeInode> root_;
  uint64_t steps_ = 0;
  std::function<void()> hook_;
  PathFilter ignores_sync_;
  PathFilter fails_;
  PathFilter fails_sync_;
  std::optional<uint64_t> capacity_;
  std::unique_ptr<rocksdb::Env> env_;
};

}  // namespace ridge
