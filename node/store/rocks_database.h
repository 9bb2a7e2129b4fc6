#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "base/status.h"
#include "node/store/rocks_directory.h"
#include "node/store/rocks_instance.h"

namespace ridge {

// One store's files, which change only by ingesting a table or by merging runs. It starts out
// read-only, which needs no room on the disk and is quick. The first change opens it for writing,
// and so does the first after a failure: that writes a whole new MANIFEST, so nothing rests on a
// sync that failed. Thread-safe. Only node/store/ includes this.
class RocksDatabase {
 public:
  RocksDatabase(const RocksShared& shared, std::string parent, const std::string& name)
      : shared_(shared), directory_(shared.env, std::move(parent), name) {}

  // Once, before any other use.
  absl::Status Open(bool create);

  const RocksShared& shared() const { return shared_; }
  const RocksDirectory& directory() const { return directory_; }
  // For reading.
  std::shared_ptr<RocksInstance> instance() const;
  // As in the seal.
  uint64_t freed_bytes() const { return freed_bytes_; }

  // Makes the store writable, and says where to build a table for Ingest.
  absl::StatusOr<std::string> StartDraft();
  // Atomically and durably moves a finished, synced table into the store.
  absl::Status Ingest(const std::string& draft, uint64_t freed_bytes);
  // Makes adjacent runs one. Fails with Aborted if they are no longer to be had, with Cancelled if
  // it is interrupted, and with ResourceExhausted, before it starts, if the disk lacks the room.
  // Other merges may yet take `reserved_bytes` of that.
  absl::Status Merge(std::span<const SortedRun> runs, uint64_t reserved_bytes);
  // Ends merges, and refuses all further changes.
  void Interrupt();

  // Calls `look` while nothing is committed and no file is deleted. Fails if a merge has found
  // damage.
  absl::Status WhileStill(absl::FunctionRef<absl::Status(const RocksInstance&)> look);
  absl::Status Verify();

 private:
  absl::Status Create();
  absl::Status Load();
  // Opens `instance`, and fails unless it has reached the seal.
  absl::Status OpenChecked(RocksInstance& instance, RocksInstance::Access access) const;
  absl::Status CheckRoom(const RocksInstance& instance, uint64_t bytes, uint64_t freed_bytes,
                         uint64_t reserved_bytes) const;
  void Install(std::shared_ptr<RocksInstance> instance);
  // These two need `change_mutex_`.
  absl::StatusOr<std::shared_ptr<RocksInstance>> Writable();
  absl::Status AdvanceSeal(const RocksInstance& instance);

  const RocksShared& shared_;
  std::atomic<uint64_t> freed_bytes_ = 0;
  std::atomic<bool> interrupted_ = false;

  std::mutex change_mutex_;  // Is held while the disk works, though not for a merge.
  RocksDirectory directory_;
  bool writable_ = false;
  absl::Status damage_;  // What a merge has found.

  mutable std::mutex instance_mutex_;
  std::shared_ptr<RocksInstance> instance_;
};

}  // namespace ridge
