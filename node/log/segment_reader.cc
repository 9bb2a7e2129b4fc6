#include "node/log/segment_reader.h"

#include <fmt/core.h>
#include <lz4.h>

#include "base/hash.h"

namespace ridge {
namespace {

// Small enough to stay in the processor's cache from the read to the replay.
constexpr uint64_t kWindowBytes = uint64_t{256} << 10;
constexpr size_t kKeptBytes = size_t{16} << 20;

absl::Status Damaged(uint64_t offset) {
  return absl::DataLossError(fmt::format("the frame at byte {} is damaged", offset));
}

}  // namespace

absl::Status SegmentReader::Open(const std::string& path, SegmentId id) {
  auto file = files_.Open(path, FileSystem::Access::kReadOnly);
  if (absl::IsNotFound(file.status())) {
    return absl::DataLossError("it is missing, and may hold acknowledged writes; restore it");
  }
  RIDGE_ASSIGN_OR_RETURN(file_, std::move(file));
  id_ = id;
  end_ = {};
  window_.Clear(kKeptBytes);
  RIDGE_ASSIGN_OR_RETURN(end_.file_bytes, file_->Size());
  read_ahead_to_ = end_.file_bytes;
  return absl::OkStatus();
}

absl::StatusOr<SegmentEnd> SegmentReader::Read(const std::string& path, SegmentId id, Extent extent,
                                               LogVisitor visit, DamageHandler on_damage) {
  RIDGE_RETURN_IF_ERROR(Open(path, id));
  if (end_.file_bytes < extent.file_bytes) {
    RIDGE_RETURN_IF_ERROR(on_damage(absl::DataLossError(fmt::format(
        "it is damaged: it has {} of its {} bytes", end_.file_bytes, extent.file_bytes))));
  }
  RIDGE_RETURN_IF_ERROR(
      ReadFrames(extent, visit, on_damage, [](const SegmentEnd&) { return false; }).status());
  return end_;
}

absl::StatusOr<bool> SegmentReader::ReadPart(uint64_t offset, uint64_t end, LogVisitor visit,
                                             Enough enough) {
  end_.offset = offset;
  read_ahead_to_ = end;
  return ReadFrames(
      {.end = end, .finished = true}, visit, [](const absl::Status& damage) { return damage; },
      enough);
}

absl::StatusOr<bool> SegmentReader::ReadFrames(Extent extent, LogVisitor visit,
                                               DamageHandler on_damage, Enough enough) {
  for (bool stop = false; !extent.finished || end_.offset < extent.end;) {
    if (stop) return false;
    RIDGE_ASSIGN_OR_RETURN(const std::optional<FrameHeader> header, HeaderAt(end_.offset));
    std::optional<std::string_view> payload;
    if (header) {
      RIDGE_ASSIGN_OR_RETURN(payload, Payload(*header));
    }
    if (!payload) {
      RIDGE_ASSIGN_OR_RETURN(const uint64_t next, NextHeader());
      const bool last = next >= end_.file_bytes;
      if (last && end_.offset >= extent.end) break;  // Torn, or never written.
      RIDGE_RETURN_IF_ERROR(on_damage(Damaged(end_.offset)));
      if (last) break;
      end_.offset = next;
      continue;
    }
    for (Decoder in(*payload); !in.empty();) {
      const auto copy = in.Varint<CopyId>();
      const Entry entry = ReadEntry(in);
      RIDGE_RETURN_IF_ERROR(in.ok() ? visit(copy, entry) : on_damage(Damaged(end_.offset)));
    }
    const uint64_t frame_bytes = WholeBlocks(sizeof(FrameHeader) + header->stored_size);
    end_.offset += frame_bytes;
    end_.charge += ChargeFor(frame_bytes, header->raw_size);
    end_.thinned = (header->flags & (FrameHeader::kLast | FrameHeader::kNotLast)) != 0;
    if (end_.thinned) extent.end = UINT64_MAX;
    stop = enough(end_);
    if ((header->flags & FrameHeader::kLast) != 0) break;
  }
  return true;
}

// Fewer bytes at the end of the file. They are valid until the next call.
absl::StatusOr<std::string_view> SegmentReader::Bytes(uint64_t offset, uint64_t size) {
  if (offset >= end_.file_bytes) return std::string_view();
  size = std::min(size, end_.file_bytes - offset);
  if (offset < window_offset_ || offset + size > window_offset_ + window_.size()) {
    const uint64_t ahead = std::min(kWindowBytes, std::max(read_ahead_to_, offset) - offset);
    const uint64_t wanted = std::min(std::max(size, ahead), end_.file_bytes - offset);
    window_.Clear(kKeptBytes);
    char* room = window_.Reserve(wanted);
    RIDGE_RETURN_IF_ERROR(file_->Read(offset, {room, wanted}));
    window_.Commit(room + wanted);
    window_offset_ = offset;
  }
  return window_.view().substr(offset - window_offset_, size);
}

absl::StatusOr<std::optional<FrameHeader>> SegmentReader::HeaderAt(uint64_t offset) {
  RIDGE_ASSIGN_OR_RETURN(const std::string_view bytes, Bytes(offset, sizeof(FrameHeader)));
  if (bytes.size() < sizeof(FrameHeader)) return std::nullopt;
  const auto header = LoadFixed<FrameHeader>(bytes.data());
  if (header.magic != FrameHeader::kMagic ||
      header.header_checksum != header.ChecksumAt(id_, offset)) {
    return std::nullopt;
  }
  if (header.version > FrameHeader::kVersion) {
    return absl::FailedPreconditionError(
        fmt::format("it has log format {}, and this release reads up to {}; use a newer Ridge",
                    header.version, FrameHeader::kVersion));
  }
  return header;
}

// The offset of the first good header after the current frame's, or one past the end of the file.
absl::StatusOr<uint64_t> SegmentReader::NextHeader() {
  uint64_t offset = end_.offset + kBlockBytes;
  for (; offset < end_.file_bytes; offset += kBlockBytes) {
    RIDGE_ASSIGN_OR_RETURN(const std::optional<FrameHeader> header, HeaderAt(offset));
    if (header) break;
  }
  return offset;
}

absl::StatusOr<std::optional<std::string_view>> SegmentReader::Payload(const FrameHeader& header) {
  RIDGE_ASSIGN_OR_RETURN(const std::string_view stored,
                         Bytes(end_.offset + sizeof header, header.stored_size));
  if (stored.size() != header.stored_size || Hash(stored) != header.payload_checksum) {
    return std::nullopt;
  }
  if ((header.flags & FrameHeader::kCompressed) == 0) return stored;
  if (header.raw_size > LZ4_MAX_INPUT_SIZE) return Damaged(end_.offset);
  raw_.Clear(kKeptBytes);
  char* raw = raw_.Reserve(header.raw_size);
  const auto size = static_cast<int>(header.raw_size);
  if (LZ4_decompress_safe(stored.data(), raw, stored.size(), size) != size) {
    return Damaged(end_.offset);
  }
  return std::string_view(raw, header.raw_size);
}

}  // namespace ridge
