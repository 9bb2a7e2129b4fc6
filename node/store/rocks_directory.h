#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace rocksdb {
class Env;
class Status;
}  // namespace rocksdb

namespace ridge {

// RocksDB takes some damage to its MANIFEST for a torn write, and silently opens an older state. So
// a store also has an empty file, SEAL-sequence-freed_bytes, whose name says how far it has come. A
// store without one has not finished being created.
struct Seal {
  // Nothing if that is no seal's name.
  static std::optional<Seal> Named(std::string_view name);
  std::string Name() const;
  // Corruption if a database that has reached this sequence number falls short.
  rocksdb::Status Check(uint64_t reached) const;

  // The sequence number that the database has durably reached.
  uint64_t sequence = 0;
  // An estimate of the bytes of rows that were deleted or shrunk, and are not yet merged away.
  uint64_t freed_bytes = 0;
};

// The directory of one store, and the files in it that are not RocksDB's. Only node/store/ includes
// this. Its const methods are thread-safe.
class RocksDirectory {
 public:
  RocksDirectory(rocksdb::Env& env, std::string parent, const std::string& name)
      : env_(env), parent_(std::move(parent)), path_(parent_ + "/" + name) {}

  const std::string& path() const { return path_; }
  std::string PathOf(std::string_view name) const;
  // These name the store in a failure.
  absl::Status Check(const rocksdb::Status& status) const;
  absl::Status Damaged(const std::string& how) const;
  absl::Status Failure(absl::StatusCode code, const std::string& why) const;

  // False if the store has yet to be created.
  absl::StatusOr<bool> FindSeal();
  const Seal& seal() const { return seal_; }
  // Says what CreateSeal is to create.
  void ExpectSeal(const Seal& seal) { seal_ = seal; }
  // These three are durable.
  absl::Status CreateSeal();
  absl::Status MoveSeal(const Seal& seal);
  absl::Status RemoveSeal() const;

  // Empty if the directory is missing.
  absl::StatusOr<std::vector<std::string>> List() const;
  // Where to build a table. No path is used twice: an ingested draft that could not be unlinked is
  // a live table's other name.
  std::string NewDraftPath();
  absl::Status RemoveDrafts() const;
  // Leaves an empty directory, which is not durable.
  absl::Status Clear() const;
  // Leaves none, which is not durable. Whatever a crash leaves of it is whole, or has no seal.
  absl::Status Erase() const;
  absl::Status RemoveEndingIn(std::string_view suffix) const;
  absl::Status Sync() const { return SyncDirectory(path_); }
  absl::Status SyncParent() const { return SyncDirectory(parent_); }
  absl::Status SyncManifest() const;
  // What a merge or an import may take of the disk, of which others may yet take `reserved_bytes`.
  // Zero if the disk cannot say.
  uint64_t Room(uint64_t reserved_bytes) const;

 private:
  absl::Status SyncDirectory(const std::string& path) const;

  rocksdb::Env& env_;
  const std::string parent_;
  const std::string path_;
  Seal seal_;
  uint64_t drafts_ = 0;
};

}  // namespace ridge
