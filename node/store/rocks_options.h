#pragma once

// How Ridge tunes RocksDB. Only node/store/ includes this.

#include <cstddef>
#include <memory>
#include <string>

namespace rocksdb {
class Cache;
class Env;
struct Options;
}  // namespace rocksdb

namespace ridge {

// The part of the stores' memory that may hold indexes and filters. The rest is for open tables and
// for the tables being written.
constexpr size_t CacheBytes(size_t memory_bytes) { return memory_bytes / 4 * 3; }

// Copies of the result share `cache` and one rate limit.
rocksdb::Options SharedRocksOptions(rocksdb::Env& env, size_t memory_bytes,
                                    std::shared_ptr<rocksdb::Cache> cache);

// Sends RocksDB's warnings and errors to the process's log, in place of a LOG file.
void ForwardRocksLog(rocksdb::Options& options, const std::string& directory);

}  // namespace ridge
