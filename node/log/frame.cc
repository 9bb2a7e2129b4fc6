#include "node/log/frame.h"

#include <fmt/core.h>
#include <lz4.h>

#include <array>
#include <cstddef>
#include <optional>

#include "base/file_system.h"
#include "base/hash.h"

namespace ridge {
namespace {

constexpr std::array<char, 4> kMagic = {'R', 'L', 'O', 'G'};
constexpr uint16_t kVersion = 1;
constexpr uint16_t kCompressed = 1, kLast = 2;
// Below this, a sync takes no longer for the extra bytes than compressing them would.
constexpr size_t kCompressFrom = size_t{64} << 10;

struct Header {
  std::array<char, 4> magic = kMagic;
  uint16_t version = kVersion;
  uint16_t flags = 0;
  uint64_t stored_size = 0;
  uint64_t raw_size = 0;
  uint64_t payload_checksum = 0;
  uint64_t header_checksum = 0;
};
static_assert(sizeof(Header) == 40);

size_t WholeBlocks(size_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

uint64_t HeaderChecksum(const char* header, SegmentId segment, uint64_t offset) {
  const std::array<uint64_t, 3> place = {segment.disk_id, segment.number, offset};
  return Hash({header, offsetof(Header, header_checksum)},
              Hash({reinterpret_cast<const char*>(place.data()), sizeof place}));
}

std::optional<Header> HeaderAt(SegmentId segment, std::string_view bytes, uint64_t offset) {
  if (offset + sizeof(Header) > bytes.size()) return std::nullopt;
  const auto header = LoadFixed<Header>(bytes.data() + offset);
  const bool good = header.magic == kMagic &&
                    header.header_checksum == HeaderChecksum(&bytes[offset], segment, offset);
  return good ? std::optional(header) : std::nullopt;
}

absl::Status Damaged(uint64_t offset) {
  return absl::DataLossError(fmt::format("the frame at byte {} is damaged", offset));
}

absl::Status VisitFrame(const Header& header, std::string_view payload, uint64_t offset,
                        Buffer& scratch, LogVisitor visit) {
  if ((header.flags & kCompressed) != 0) {
    if (header.raw_size > LZ4_MAX_INPUT_SIZE) return Damaged(offset);
    char* raw = scratch.Reserve(header.raw_size);
    const auto size = static_cast<int>(header.raw_size);
    if (LZ4_decompress_safe(payload.data(), raw, payload.size(), size) != size) {
      return Damaged(offset);
    }
    payload = {raw, header.raw_size};
  }
  for (Decoder in(payload); !in.empty();) {
    const auto copy = in.Varint<CopyId>();
    const Entry entry = ReadEntry(in);
    if (!in.ok()) return Damaged(offset);
    RIDGE_RETURN_IF_ERROR(visit(copy, entry));
  }
  return absl::OkStatus();
}

}  // namespace

void FrameBuilder::Fill(std::string_view payload, bool last) {
  memory_.Clear(size_t{4} << 20);
  char* start = memory_.Reserve(WholeBlocks(sizeof(Header) + payload.size()) + kBlockBytes);
  start += -reinterpret_cast<uintptr_t>(start) % kBlockBytes;
  char* body = start + sizeof(Header);

  Header header{.flags = last ? kLast : uint16_t{0}, .raw_size = payload.size()};
  if (payload.size() >= kCompressFrom && payload.size() <= LZ4_MAX_INPUT_SIZE) {
    // Gives 0 unless it saves an eighth.
    header.stored_size =
        LZ4_compress_default(payload.data(), body, payload.size(), payload.size() / 8 * 7);
  }
  if (header.stored_size > 0) {
    header.flags |= kCompressed;
  } else {
    header.stored_size = CopyBytes(body, payload) - body;
  }
  header.payload_checksum = Hash({body, header.stored_size});
  PutFixed(start, header);
  frame_ = {start, WholeBlocks(sizeof(Header) + header.stored_size)};
  std::fill(body + header.stored_size, start + frame_.size(), '\0');
}

std::string_view FrameBuilder::Finish(SegmentId segment, uint64_t offset) {
  PutFixed(&frame_[offsetof(Header, header_checksum)],
           HeaderChecksum(frame_.data(), segment, offset));
  return {frame_.data(), frame_.size()};
}

absl::StatusOr<SegmentEnd> ReadSegment(SegmentId segment, std::string_view bytes,
                                       LogVisitor visit) {
  SegmentEnd end;
  Buffer scratch;
  while (const std::optional<Header> header = HeaderAt(segment, bytes, end.offset)) {
    if (header->version > kVersion) {
      return absl::FailedPreconditionError(
          fmt::format("it has log format {}, and this release reads up to {}; use a newer Ridge",
                      header->version, kVersion));
    }
    const std::string_view payload = bytes.substr(end.offset + sizeof(Header), header->stored_size);
    if (payload.size() != header->stored_size || Hash(payload) != header->payload_checksum) break;
    RIDGE_RETURN_IF_ERROR(VisitFrame(*header, payload, end.offset, scratch, visit));
    const size_t frame_bytes = WholeBlocks(sizeof(Header) + payload.size());
    end.offset += frame_bytes;
    end.charge += ChargeFor(frame_bytes, header->raw_size);
    end.sealed = (header->flags & kLast) != 0;
    if (end.sealed) return end;
  }
  for (uint64_t later = end.offset + kBlockBytes; later < bytes.size(); later += kBlockBytes) {
    if (HeaderAt(segment, bytes, later)) return Damaged(end.offset);
  }
  return end;
}

}  // namespace ridge
