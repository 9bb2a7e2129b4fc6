#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace ridge {

// The files "N.spare", which wait to become segments. Syncing is fastest into blocks that were
// written before, so a file is filled once and then reused. A spare is also room that Ridge can
// give itself on a full disk. Thread-safe; calls block.
class Spares {
 public:
  Spares(FileSystem& files, std::string directory)
      : files_(files), directory_(std::move(directory)) {}

  // Does not block.
  size_t count() const { return count_; }

  // Makes a file of zeros, which is not yet one of these.
  absl::Status Fill(uint64_t number, uint64_t bytes);
  void Add(uint64_t number);
  // Nothing unless there are more than `keep`.
  std::optional<uint64_t> Take(size_t keep);

  // Removes all but `keep`, and returns whether it removed any.
  bool Trim(size_t keep);
  // Removes as many as it takes for the disk to have this much free.
  void MakeRoom(uint64_t bytes);

 private:
  bool RemoveOne(size_t keep);

  FileSystem& files_;
  const std::string directory_;
  std::mutex mutex_;
  std::vector<uint64_t> numbers_;
  std::atomic<size_t> count_ = 0;
};

}  // namespace ridge
