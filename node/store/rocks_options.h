#pragma once

// How Ridge tunes RocksDB. Only node/store/ includes this.

#include <string>

namespace rocksdb {
class Env;
struct Options;
}  // namespace rocksdb

namespace ridge {

// Ingestion ignores RocksDB's own write stalls, so cuts wait at this many files in level 0.
inline constexpr int kMaxLevel0Files = 24;

// Copies of the result share one block cache and one rate limit. Also gives `env` its single
// compaction thread.
rocksdb::Options SharedRocksOptions(rocksdb::Env& env);

// Sends RocksDB's warnings and errors to the process's log, in place of a LOG file.
void ForwardRocksLog(rocksdb::Options& options, const std::string& directory);

}  // namespace ridge
