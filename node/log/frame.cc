#include "node/log/frame.h"

#include <lz4.h>

#include <cstddef>

#include "base/file_system.h"
#include "base/hash.h"

namespace ridge {
namespace {

// Below this, a sync takes no longer for the extra bytes than compressing them would.
constexpr size_t kCompressFrom = size_t{64} << 10;
constexpr size_t kKeptScratchBytes = size_t{4} << 20;

}  // namespace

uint64_t FrameHeader::ChecksumAt(SegmentId segment, uint64_t offset) const {
  const std::array<uint64_t, 3> place = {segment.disk_id, segment.number, offset};
  return Hash({reinterpret_cast<const char*>(this), offsetof(FrameHeader, header_checksum)},
              Hash({reinterpret_cast<const char*>(place.data()), sizeof place}));
}

void FrameBuilder::Fill(std::string_view payload, uint16_t flags) {
  char* start = memory_.Reserve(WholeBlocks(sizeof(FrameHeader) + payload.size()) + kBlockBytes);
  start += -reinterpret_cast<uintptr_t>(start) % kBlockBytes;
  char* body = start + sizeof(FrameHeader);

  FrameHeader header{.flags = flags, .raw_size = payload.size()};
  if (payload.size() >= kCompressFrom && payload.size() <= LZ4_MAX_INPUT_SIZE) {
    // Gives 0 unless it saves an eighth.
    header.stored_size =
        LZ4_compress_default(payload.data(), body, payload.size(), payload.size() / 8 * 7);
  }
  if (header.stored_size > 0) {
    header.flags |= FrameHeader::kCompressed;
  } else {
    header.stored_size = CopyBytes(body, payload) - body;
  }
  header.payload_checksum = Hash({body, header.stored_size});
  PutFixed(start, header);
  frame_ = {start, WholeBlocks(sizeof(FrameHeader) + header.stored_size)};
  std::fill(body + header.stored_size, start + frame_.size(), '\0');
}

std::string_view FrameBuilder::Finish(SegmentId segment, uint64_t offset) {
  PutFixed(&frame_[offsetof(FrameHeader, header_checksum)],
           LoadFixed<FrameHeader>(frame_.data()).ChecksumAt(segment, offset));
  return {frame_.data(), frame_.size()};
}

void FrameBuilder::Clear() {
  memory_.Clear(kKeptScratchBytes);
  frame_ = {};
}

}  // namespace ridge
