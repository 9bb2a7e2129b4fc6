#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "cluster/shard_map.h"

namespace ridge {

// One file of a checkpoint. Two that compare equal have the same bytes, whichever store they are
// from.
struct CheckpointFile {
  // Up to 128 letters, digits, '.', '-' and '_', of which the first is no '.'.
  std::string name;
  uint64_t bytes = 0;
  uint64_t fingerprint = 0;

  auto operator<=>(const CheckpointFile&) const = default;
};

// The disk tier of one copy: ordered rows of bytes, changed only by whole cuts. It knows nothing of
// what rows mean. Thread-safe, with one Writer at a time. Calls block, so they stay off the
// workers. Errors name the store: damage is DataLoss, and a full disk ResourceExhausted.
class Store {
 public:
  // One atomic change. Destroying it before Commit abandons it.
  class Writer {
   public:
    virtual ~Writer() = default;
    // Puts and deletes come in strictly rising key order. Errors surface in Commit.
    virtual void Put(std::string_view key, std::string_view value) = 0;
    virtual void Delete(std::string_view key) = 0;
    // Deletes the rows in [from, to) that were there before this change. In any order.
    virtual void DeleteRange(std::string_view from, std::string_view to) = 0;
    // On success the change is durable. It has at least one Put. A crash leaves all of it or none,
    // and so does a failure: reads may see it from then on, or from the next Write on.
    virtual absl::Status Commit() = 0;
  };

  // Sees the store as it was when the cursor was made.
  class Cursor {
   public:
    virtual ~Cursor() = default;
    // Moves to the first row at or after `key`.
    virtual void Seek(std::string_view key) = 0;
    virtual void Next() = 0;
    // False at the end, and after an error.
    virtual bool valid() const = 0;
    virtual std::string_view key() const = 0;
    virtual std::string_view value() const = 0;
    virtual absl::Status status() const = 0;
  };

  // The store as it was after some change, as files that stay readable while it goes on changing.
  // Used by one thread at a time, and destroyed before its store, which may block too.
  class Checkpoint {
   public:
    virtual ~Checkpoint() = default;
    // No two have the same name. Does not block.
    virtual const std::vector<CheckpointFile>& files() const = 0;
    // Fills `out`, which lies within the file at that position of files().
    virtual absl::Status Read(size_t file, uint64_t offset, std::span<char> out) = 0;
  };

  virtual ~Store() = default;

  // Calls `found` with the position and value of each key that exists. `keys` do not fall.
  using Found = absl::FunctionRef<void(size_t, std::string_view)>;
  virtual absl::Status Get(std::span<const std::string_view> keys, Found found) = 0;
  // A cursor over the rows below `end`.
  virtual std::unique_ptr<Cursor> Read(std::string_view end) = 0;
  // May wait while compaction is behind. After a failure of the disk, each call tries it anew.
  // After compaction has found damage, every change fails with DataLoss.
  virtual std::unique_ptr<Writer> Write() = 0;
  // How far compaction is behind: from 0 if it keeps up, in small steps, to 1 when Write waits.
  // One atomic read.
  virtual double backlog() const = 0;
  // What its files take. One atomic read.
  virtual uint64_t disk_bytes() const = 0;
  // Reads every file whole, and checks its checksums.
  virtual absl::Status Verify() = 0;
  // Has every change whose Commit has succeeded. Needs no room on the disk.
  virtual absl::StatusOr<std::unique_ptr<Checkpoint>> TakeCheckpoint() = 0;
};

// A checkpoint on its way into a copy's staging folder, where its files outlast this object and
// the process. Files are named by their position in the list. Used by one thread at a time, and
// not after a failure. Calls block.
class StoreImport {
 public:
  virtual ~StoreImport() = default;
  // How much of the start of each file is there. Does not block.
  virtual const std::vector<uint64_t>& staged() const = 0;
  // Adds to what is there of a file, within its size.
  virtual absl::Status Append(size_t file, std::string_view bytes) = 0;
  // Once all files are whole: makes them durable and verifies them, after which they can be
  // adopted. If they are damaged it removes them, and fails with DataLoss.
  virtual absl::Status Finish() = 0;
};

// Opens a node's stores, which share its caches and threads. Thread-safe; outlives them.
class StoreFactory {
 public:
  virtual ~StoreFactory() = default;
  // A missing store is created, durably, if `create` is set, and is an error otherwise. Whatever
  // an opened store holds is durable. An existing store opens on a full disk too.
  virtual absl::StatusOr<std::unique_ptr<Store>> Open(CopyId copy, bool create) = 0;

  // For one copy, these three and the use of its import do not overlap.
  //
  // Keeps what is staged of these very files, and discards the rest. The copy's store may be open,
  // and is not touched. A list that no checkpoint could have is InvalidArgument.
  virtual absl::StatusOr<std::unique_ptr<StoreImport>> Import(
      CopyId copy, std::vector<CheckpointFile> files) = 0;
  // Durably replaces the copy's store, which is closed or missing, by its finished import. Without
  // one it is FailedPrecondition. After a crash or a failure the store is the old one, the new one,
  // or fails to open unless it is created anew.
  virtual absl::Status Adopt(CopyId copy) = 0;
  // Durably removes the copy's store, which is closed, and its staging folder, if they exist.
  virtual absl::Status Remove(CopyId copy) = 0;

  // For a stop. Ends all compaction, and from now on changes, waiting ones too, fail with
  // Cancelled, and so may a verification. Reads go on.
  virtual void Interrupt() = 0;
};

}  // namespace ridge
