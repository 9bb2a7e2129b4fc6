#pragma once

// How Ridge tunes RocksDB. Only node/store/ includes this.

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>

#include "base/clock.h"

namespace rocksdb {
class Env;
class Logger;
class TableFactory;
struct Options;
}  // namespace rocksdb

namespace ridge {

// The part of the stores' memory that may hold indexes and filters. The rest is for open tables and
// for the tables being written.
constexpr size_t CacheBytes(size_t memory_bytes) { return memory_bytes / 4 * 3; }

// Copies of the result share `tables` and one rate limit.
rocksdb::Options SharedRocksOptions(rocksdb::Env& env, size_t memory_bytes,
                                    std::shared_ptr<rocksdb::TableFactory> tables);

// Sends RocksDB's warnings and errors to the process's log, in place of a LOG file. A failing disk
// causes the same ones over and over, so after each, all that share `quiet_until` pause.
std::shared_ptr<rocksdb::Logger> MakeRocksLogger(std::string directory,
                                                 std::atomic<Instant>& quiet_until);

}  // namespace ridge
