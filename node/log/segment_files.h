#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "node/log/frame.h"
#include "node/log/roll.h"
#include "node/log/spares.h"

namespace ridge {

// The files of a node's log directory: its segments, its roll and its spares. Numbers rise across
// all workers, and give the order of replay. Thread-safe; calls that return a status block.
class SegmentFiles {
 public:
  struct Opened {
    SegmentId id;
    std::unique_ptr<File> file;
    uint64_t filled_bytes = 0;  // Writing past these needs free space.
  };

  SegmentFiles(FileSystem& files, std::string directory, uint64_t disk_id, uint64_t segment_bytes,
               size_t max_spares);

  FileSystem& files() const { return files_; }
  Spares& spares() { return spares_; }
  const Spares& spares() const { return spares_; }
  uint64_t segment_bytes() const { return segment_bytes_; }
  // How many segments this run has created.
  uint64_t started() const { return started_; }
  SegmentId IdOf(uint64_t number) const { return {disk_id_, number}; }
  std::string PathOf(uint64_t number) const { return SegmentPath(directory_, number); }
  absl::StatusOr<DiskSpace> Space() const { return files_.Space(directory_); }

  // Finds the spares that earlier runs left, and removes some if the disk is full. Called first.
  absl::Status MakeRoomToStart();
  // The segments that earlier runs left. Called second. Only a new log may lack its roll.
  absl::StatusOr<Roll> Survey(bool is_new);

  // A new segment for a frame of this size, to be enrolled before it is written. If `frugal`, it
  // takes no more of the disk than its frames need.
  absl::StatusOr<Opened> Create(uint64_t frame_bytes, bool frugal);
  // Makes the segment's name durable, and saves the roll with it.
  absl::Status Enrol(const Opened& segment);
  absl::Status AddSpare();

  // Changes the roll as of its next saving. What `extent` claims is durable.
  void Note(uint64_t number, Extent extent);
  Extent ExtentOf(uint64_t number);
  absl::Status SaveRoll() { return Strike({}); }
  // Saves the roll without these segments. After a failure they are still on it.
  absl::Status Strike(std::span<const uint64_t> numbers);
  // Removes a segment that was struck, or makes it a spare.
  absl::Status Discard(uint64_t number, bool reusable);

 private:
  absl::StatusOr<std::optional<uint64_t>> FindSpare(uint64_t frame_bytes, bool frugal);

  FileSystem& files_;
  const std::string directory_;
  const uint64_t disk_id_;
  const uint64_t segment_bytes_;
  const size_t max_spares_;
  Spares spares_;
  // Above every file's name, and so above every frame in any file.
  std::atomic<uint64_t> next_number_ = 1;
  std::atomic<uint64_t> started_ = 0;

  std::mutex roll_mutex_;  // Held while the roll is written.
  Roll roll_;
};

}  // namespace ridge
