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

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "node/replication/entry.h"

namespace ridge {

struct SegmentId {
  uint64_t disk_id = 0;
  uint64_t number = 0;
};

struct FrameHeader {
  static constexpr std::array<char, 4> kMagic = {'R', 'L', 'O', 'G'};
  static constexpr uint16_t kVersion = 1;
  static constexpr uint16_t kCompressed = 1;
  // Each frame of a thinned segment has one of these, which overrule the end that the roll gives.
  static constexpr uint16_t kLast = 2, kNotLast = 4;

  // What `header_checksum` must be at this place.
  uint64_t ChecksumAt(SegmentId segment, uint64_t offset) const;

  std::array<char, 4> magic = kMagic;
  uint16_t version = kVersion;
  uint16_t flags = 0;
  uint64_t stored_size = 0;
  uint64_t raw_size = 0;
  uint64_t payload_checksum = 0;
  uint64_t header_checksum = 0;
};
static_assert(sizeof(FrameHeader) == 40);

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
  // Starts a frame.
  void Fill(std::string_view payload, uint16_t flags = 0);
  size_t size() const { return frame_.size(); }
  // Completes the frame for this place. The bytes are valid until the next Fill or Clear.
  std::string_view Finish(SegmentId segment, uint64_t offset);
  // Gives back the memory of a large frame.
  void Clear();

 private:
  Buffer memory_;
  std::span<char> frame_;
};

}  // namespace ridge
