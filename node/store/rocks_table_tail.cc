#include "node/store/rocks_table_tail.h"

#include <rocksdb/table.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/coding.h"
#include "base/hash.h"

// A table ends:  ... index [range_deletions] properties directory footer
//
//   block   = entry* restart:u32* restarts:u32 compression:u8 checksum:u32
//   entry   = shared_key_bytes:varint own_key_bytes:varint value_bytes:varint own_key value
//   footer  = checksum_kind:u8 directory:extent index:extent padding version:u32 magic:u64
//   extent  = offset:varint size:varint

namespace ridge {
namespace {

constexpr size_t kFooterBytes = 53;
constexpr size_t kExtentsBytes = 40;
constexpr size_t kTrailerBytes = 5;

using Entries = std::map<std::string, std::string_view>;

struct Extent {
  static Extent Read(Decoder& in) { return {in.Varint(), in.Varint()}; }
  static Extent Of(std::string_view encoded) {
    Decoder in(encoded);
    return Read(in);
  }
  bool EndsAt(uint64_t end) const {
    return offset < end && size < end && offset + size + kTrailerBytes == end;
  }

  uint64_t offset;
  uint64_t size;
};

// The entries of the uncompressed block that ends at `end`, or none if it is damaged. `tail` is the
// file from `start` on.
Entries ReadBlock(std::string_view tail, uint64_t start, Extent extent, uint64_t end) {
  if (!extent.EndsAt(end) || extent.offset < start || extent.size < sizeof(uint32_t)) return {};
  const std::string_view block = tail.substr(extent.offset - start, extent.size);
  Decoder trailer(tail.substr(extent.offset - start + extent.size));
  if (trailer.Fixed<uint8_t>() != rocksdb::kNoCompression) return {};
  if (trailer.Fixed<uint32_t>() != static_cast<uint32_t>(Hash(block))) return {};

  const uint64_t restarts = LoadFixed<uint32_t>(&block[block.size() - sizeof(uint32_t)]);
  Decoder in(block.substr(0, block.size() - (restarts + 1) * sizeof(uint32_t)));
  Entries entries;
  for (std::string key; !in.empty();) {
    key = key.substr(0, in.Varint());
    const uint64_t own_key_bytes = in.Varint();
    const uint64_t value_bytes = in.Varint();
    key += in.Bytes(own_key_bytes);
    entries[key] = in.Bytes(value_bytes);
  }
  return entries;
}

// Nothing if the tail is damaged. RocksDB checks the magic number.
std::optional<TableMetadata> ReadTail(std::string_view tail, uint64_t start) {
  if (tail.size() < kFooterBytes) return std::nullopt;
  Decoder footer(tail.substr(tail.size() - kFooterBytes));
  if (footer.Fixed<uint8_t>() != rocksdb::kXXH3) return std::nullopt;
  const std::string_view padded = footer.Bytes(kExtentsBytes);
  Decoder extents(padded.substr(0, padded.find_last_not_of('\0') + 1));
  if (footer.Fixed<uint32_t>() != kTableFormatVersion) return std::nullopt;
  const Extent directory = Extent::Read(extents);
  const Extent index = Extent::Read(extents);
  if (!extents.ok() || !extents.empty()) return std::nullopt;

  Entries blocks = ReadBlock(tail, start, directory, start + tail.size() - kFooterBytes);
  const Extent properties = Extent::Of(blocks["rocksdb.properties"]);
  const auto deletions = blocks.find("rocksdb.range_del");
  const Extent after_index = deletions == blocks.end() ? properties : Extent::Of(deletions->second);
  if (!index.EndsAt(after_index.offset)) return std::nullopt;

  Entries facts = ReadBlock(tail, start, properties, directory.offset);
  Decoder data_bytes(facts["rocksdb.data.size"]);
  const TableMetadata metadata{start + tail.size() - data_bytes.Varint(),
                               facts.contains("rocksdb.index.partitions")};
  return data_bytes.ok() ? std::optional(metadata) : std::nullopt;
}

}  // namespace

rocksdb::IOStatus CheckTableTail(const std::string& path, const rocksdb::FSRandomAccessFile& file,
                                 uint64_t file_bytes, TableMetadata& metadata) {
  std::string buffer(std::min<uint64_t>(file_bytes, kTableTailBytes), '\0');
  const uint64_t start = file_bytes - buffer.size();
  rocksdb::Slice tail;
  rocksdb::IOStatus read = file.Read(start, buffer.size(), {}, &tail, buffer.data(), nullptr);
  if (!read.ok()) return read;
  const std::optional<TableMetadata> found = ReadTail(tail.ToStringView(), start);
  if (!found) return rocksdb::IOStatus::Corruption("bad footer or properties in " + path);
  metadata = *found;
  return rocksdb::IOStatus::OK();
}

}  // namespace ridge
