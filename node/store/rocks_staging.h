#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "node/store/rocks_directory.h"
#include "node/store/rocks_shared.h"
#include "node/store/store.h"

namespace ridge {

// The folder COPY.import, where a checkpoint's files gather until it takes the place of the store
// COPY. Its file IMPORT lists them, one "NAME BYTES FINGERPRINT" a line, and each file beside that
// is the start of the one listed. Like a store, it is complete once it has a seal. Calls block.
// Only node/store/ includes this.
class RocksStaging {
 public:
  RocksStaging(const RocksShared& shared, const std::string& parent, const std::string& store_name)
      : shared_(shared),
        store_(shared.env, parent, store_name),
        folder_(shared.env, parent, store_name + ".import") {}

  const RocksShared& shared() const { return shared_; }
  RocksDirectory& folder() { return folder_; }

  // Makes the folder one for these files, without a seal. Returns how much of each is there.
  absl::StatusOr<std::vector<uint64_t>> Prepare(std::span<const CheckpointFile> files) const;

  // As in StoreFactory.
  absl::Status Adopt() const;
  absl::Status Remove() const;
  // Makes an adoption durable that was cut short after the rename. Comes before the store opens.
  absl::Status Settle() const;

 private:
  absl::StatusOr<std::set<std::string>> ReadList() const;
  absl::Status WriteList(std::span<const CheckpointFile> files) const;
  absl::Status CheckWritable() const;
  absl::StatusOr<bool> IsUnsettled() const;

  const RocksShared& shared_;
  const RocksDirectory store_;
  RocksDirectory folder_;
};

}  // namespace ridge
