#pragma once

// RocksDB 7.8's iterators drop a read error that they meet on entering a level's next file or on
// passing a deleted range. They carry on without that level, so rows vanish or older ones show, and
// the status stays OK. Its statistics still tell: a block that misses the cache is added to it
// unless the read fails.

#include <cstdint>
#include <memory>

namespace rocksdb {
class Statistics;
}

namespace ridge {

// Statistics that feed FailedReadsOnThisThread and keep nothing else.
std::shared_ptr<rocksdb::Statistics> MakeReadWatch();

// Differs before and after a move of an iterator exactly if the move failed to read a block or to
// open a file. The iterator must offer its blocks to the cache, as it does by default.
uint64_t FailedReadsOnThisThread();

}  // namespace ridge
