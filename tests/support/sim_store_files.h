#pragma once

// What the files of MakeSimStores share. A copy has these in the stores' directory:
//
//   COPY.rows   COPY.damage   COPY.staged.FINGERPRINT.NAME   COPY.staged.whole

#include <map>

#include "tests/support/sim_store.h"

namespace ridge {

using SimRows = std::map<std::string, std::string, std::less<>>;

struct SimStoreFiles {
  std::string Path(std::string_view suffix) const;
  absl::Status Damaged() const;
  // Durably removes the files whose suffixes start with `prefix` and are not in `kept`.
  absl::Status RemoveAll(std::string_view prefix, const std::vector<std::string>& kept = {}) const;

  FileSystem& files;
  std::string directory;
  CopyId copy;
};

std::string EncodeSimRows(const SimRows& rows);
absl::StatusOr<SimRows> DecodeSimRows(std::string_view bytes);

// `image` is encoded rows.
std::unique_ptr<Store::Checkpoint> MakeSimCheckpoint(std::string image);
absl::StatusOr<std::unique_ptr<StoreImport>> BeginSimImport(SimStoreFiles store,
                                                            std::vector<CheckpointFile> files);

}  // namespace ridge
