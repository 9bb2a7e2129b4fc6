#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <optional>
#include <string>

#include "node/log/frame.h"
#include "node/log/roll.h"

namespace ridge {

struct SegmentEnd {
  uint64_t offset = 0;  // Of the first byte after the good frames.
  uint64_t charge = 0;
  uint64_t file_bytes = 0;
  bool thinned = false;
};

using LogVisitor = absl::FunctionRef<absl::Status(CopyId, const Entry&)>;

// Reads segments a frame at a time, into memory that it reuses. Calls block, and change no file.
class SegmentReader {
 public:
  // Is told of damage. If it returns OK, reading goes on at the next good frame.
  using DamageHandler = absl::FunctionRef<absl::Status(const absl::Status&)>;

  explicit SegmentReader(FileSystem& files) : files_(files) {}

  // Visits a segment's entries, up to its end or a torn frame. Damage is DataLoss, and a newer
  // format is FailedPrecondition. The caller adds the path to these.
  absl::StatusOr<SegmentEnd> Read(const std::string& path, SegmentId id, Extent extent,
                                  LogVisitor visit, DamageHandler on_damage);
  absl::StatusOr<SegmentEnd> Read(const std::string& path, SegmentId id, Extent extent,
                                  LogVisitor visit) {
    return Read(path, id, extent, visit, [](const absl::Status& damage) { return damage; });
  }

  // Is told how far reading has come after each frame, and says whether to stop there.
  using Enough = absl::FunctionRef<bool(const SegmentEnd&)>;
  // For a segment that is in use: after Open, visits the synced frames from `offset` to `end`, or
  // to the last of a thinned segment. Returns whether it got there.
  absl::Status Open(const std::string& path, SegmentId id);
  absl::StatusOr<bool> ReadPart(uint64_t offset, uint64_t end, LogVisitor visit, Enough enough);

  // Of the frame that is being visited.
  uint64_t offset() const { return end_.offset; }

 private:
  absl::StatusOr<bool> ReadFrames(Extent extent, LogVisitor visit, DamageHandler on_damage,
                                  Enough enough);
  absl::StatusOr<std::string_view> Bytes(uint64_t offset, uint64_t size);
  absl::StatusOr<std::optional<FrameHeader>> HeaderAt(uint64_t offset);
  absl::StatusOr<uint64_t> NextHeader();
  absl::StatusOr<std::optional<std::string_view>> Payload(const FrameHeader& header);

  FileSystem& files_;
  std::unique_ptr<File> file_;
  SegmentId id_;
  SegmentEnd end_;
  Buffer window_;
  uint64_t window_offset_ = 0;
  uint64_t read_ahead_to_ = 0;
  Buffer raw_;
};

}  // namespace ridge
