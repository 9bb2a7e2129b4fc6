#pragma once

// RocksDB checks each block of a table against its checksum, with two gaps: the footer has none,
// and the properties block is parsed first. Damage to either can stop the process, so both are
// checked here before RocksDB sees them. Only node/store/ includes this.

#include <rocksdb/file_system.h>

#include <cstdint>
#include <string>

namespace ridge {

// The version of RocksDB's table format that stores use, with XXH3 checksums.
inline constexpr uint32_t kTableFormatVersion = 5;

// Fails with Corruption if the end of the table at `path` is damaged. Otherwise sets
// `metadata_bytes` to the size of all that follows the rows, which is mostly index and filter.
rocksdb::IOStatus CheckTableTail(const std::string& path, const rocksdb::FSRandomAccessFile& file,
                                 uint64_t file_bytes, uint64_t& metadata_bytes);

}  // namespace ridge
