#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "node/log/frame.h"

namespace ridge {

// The files of a node's log directory: "N.wal" are segments, and "N.spare" wait to become one.
// "roll" lists the segments that are needed, so that a missing one is noticed.
// Syncing is fastest into blocks that were written before, so files are filled once and then
// reused. Numbers rise across all workers, and give the order of replay. Thread-safe; calls that
// return a status block.
class SegmentFiles {
 public:
  struct Opened {
    SegmentId id;
    std::unique_ptr<File> file;
  };

  SegmentFiles(FileSystem& files, std::string directory, uint64_t disk_id, uint64_t segment_bytes,
               size_t max_spares);

  FileSystem& files() const { return files_; }
  uint64_t segment_bytes() const { return segment_bytes_; }
  SegmentId IdOf(uint64_t number) const { return {disk_id_, number}; }
  std::string PathOf(uint64_t number) const;

  // The numbers of the segments that earlier runs left, in order. Called once, first. Only a
  // new log may lack its roll.
  absl::StatusOr<std::vector<uint64_t>> Survey(bool is_new);

  // A new segment with no frames, whose name is durable.
  absl::StatusOr<Opened> Create();
  // Makes a spare if there is none, so that Create need not.
  absl::Status PrepareSpare();
  // Takes the segments' numbers, and whether each file is fit for reuse.
  absl::Status Discard(const std::map<uint64_t, bool>& segments);

 private:
  std::string SparePathOf(uint64_t number) const;
  std::string RollPath() const { return directory_ + "/roll"; }
  absl::Status CheckRoll(bool is_new);
  absl::Status WriteRoll();
  absl::Status Recycle(uint64_t number, bool reusable);
  uint64_t NextNumber();
  absl::StatusOr<uint64_t> FillSpare();

  FileSystem& files_;
  const std::string directory_;
  const uint64_t disk_id_;
  const uint64_t segment_bytes_;
  const size_t max_spares_;

  std::mutex mutex_;
  uint64_t next_number_ = 1;  // Above every file's name, and so above every frame in any file.
  std::vector<uint64_t> spares_;

  std::mutex roll_mutex_;  // Held while the roll is written.
  std::set<uint64_t> roll_;
};

}  // namespace ridge
