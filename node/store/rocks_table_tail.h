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
// So much of a table's end holds its properties and its directory, which take about 1 KiB together.
inline constexpr size_t kTableTailBytes = 4096;

// All that follows a table's rows, which is mostly its index and filter.
struct TableMetadata {
  uint64_t bytes = 0;
  bool in_parts = false;
};

// Fails with Corruption if the end of the table at `path` is damaged. Otherwise sets `metadata`.
rocksdb::IOStatus CheckTableTail(const std::string& path, const rocksdb::FSRandomAccessFile& file,
                                 uint64_t file_bytes, TableMetadata& metadata);

}  // namespace ridge
