#pragma once

// A segment is a run of frames, each starting on a block boundary, so that writing one cannot tear
// another.
//
//   frame   = "RLOG" version:u16 flags:u16 stored_size:u64 raw_size:u64
//             payload_checksum:u64 header_checksum:u64 payload padding
//   payload = (copy:varint entry)*, LZ4-compressed if flagged
//
// The header's checksum covers the data directory's id, the segment's number and the frame's
// offset, so frames left in a reused file are not taken for new ones. A frame is written only once
// all before it are synced: a bad frame with a good one after it is damage, not a torn write.

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/status.h"
#include "node/replication/entry.h"

namespace ridge {

struct SegmentId {
  uint64_t disk_id = 0;
  uint64_t number = 0;
};

inline void AppendLogRecord(Buffer& payload, CopyId copy, const Entry& entry) {
  AppendVarints(payload, copy);
  AppendEntry(payload, entry);
}

// What a frame counts against the log's budget, which bounds both disk use and replay time.
inline uint64_t ChargeFor(uint64_t frame_bytes, uint64_t raw_bytes) {
  return std::max(frame_bytes, raw_bytes / 4);
}

// Builds frames in block-aligned memory, which it reuses.
class FrameBuilder {
 public:
  // Starts a frame. `last` says that no other follows it in its segment.
  void Fill(std::string_view payload, bool last);
  size_t size() const { return frame_.size(); }
  // Completes the frame for this place. The bytes are valid until the next Fill.
  std::string_view Finish(SegmentId segment, uint64_t offset);

 private:
  Buffer memory_;
  std::span<char> frame_;
};

struct SegmentEnd {
  uint64_t offset = 0;  // Of the first byte after the good frames.
  uint64_t charge = 0;
  bool sealed = false;
};

using LogVisitor = absl::FunctionRef<absl::Status(CopyId, const Entry&)>;

// Visits a segment's entries, up to its last frame or a torn one. Damage is DataLoss.
absl::StatusOr<SegmentEnd> ReadSegment(SegmentId segment, std::string_view bytes, LogVisitor visit);

}  // namespace ridge
