#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace ridge {

enum class DiskRoom : uint8_t {
  kPlenty,
  kLow,   // What is free is kept for cuts, compaction and deletions.
  kNone,  // A frame cannot be written, or the next could not be.
};

// Sums up the disk's free space and the state of the log's writers, and logs each change of the
// sum. Does no I/O of its own. Thread-safe.
class DiskGauge {
 public:
  struct Writer {
    absl::Status failure;  // Of the frame that it is trying to write.
    bool cramped = true;   // It has less than the margin left in its file.

    bool operator==(const Writer&) const = default;
  };

  // What one worker's shards need of the disk, beyond what they have.
  struct Needs {
    uint64_t to_cut = 0;
    uint64_t to_merge = 0;  // Its largest store, which is rewritten before deleted rows are freed.
  };

  // Room for the roll and a few frames.
  static uint64_t Margin(uint64_t segment_bytes) {
    return std::max(segment_bytes / 16, 2 * kBlockBytes);
  }

  explicit DiskGauge(uint64_t segment_bytes) : segment_bytes_(segment_bytes) {}

  DiskRoom room() const { return room_.load(std::memory_order_relaxed); }
  std::string trouble() const;
  // Free space beyond the reserve.
  uint64_t headroom() const { return headroom_.load(std::memory_order_relaxed); }
  // All that is dirty can be cut.
  bool fits_cuts() const { return fits_cuts_.load(std::memory_order_relaxed); }

  // Returns the writer's number.
  size_t AddWriter();
  // At least 1.
  size_t writers() const;
  void Report(size_t writer, Writer state);
  void Report(size_t writer, Needs needs);

  bool IsLow(DiskSpace space) const;
  void Measured(DiskSpace space, bool has_spare);

 private:
  uint64_t Reserve(DiskSpace space) const;
  uint64_t Threshold(DiskSpace space) const;
  void Judge();

  const uint64_t segment_bytes_;
  std::atomic<DiskRoom> room_ = DiskRoom::kPlenty;
  std::atomic<bool> low_ = false;
  std::atomic<bool> fits_cuts_ = true;
  std::atomic<uint64_t> headroom_ = UINT64_MAX;
  std::atomic<uint64_t> to_cut_ = 0;
  std::atomic<uint64_t> to_merge_ = 0;

  mutable std::mutex mutex_;
  std::vector<Writer> writers_;
  std::vector<Needs> needs_;
  DiskSpace space_;
  bool has_spare_ = false;
  std::string trouble_;
};

}  // namespace ridge
