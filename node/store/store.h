#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/status.h"
#include "cluster/shard_map.h"

namespace ridge {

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
};

// Opens a node's stores, which share its caches and threads. Thread-safe; outlives them.
class StoreFactory {
 public:
  virtual ~StoreFactory() = default;
  // A missing store is created, durably, if `create` is set, and is an error otherwise. Whatever
  // an opened store holds is durable. An existing store opens on a full disk too.
  virtual absl::StatusOr<std::unique_ptr<Store>> Open(CopyId copy, bool create) = 0;
  // For a stop. Ends all compaction, and from now on changes, waiting ones too, fail with
  // Cancelled. Reads go on.
  virtual void Interrupt() = 0;
};

}  // namespace ridge
