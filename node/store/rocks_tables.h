#pragma once

// How tables are laid out, and where their indexes and filters are kept. Only node/store/ includes
// this.
//
// A lookup is quickest if the table has them in one piece each, and holds them while it is open.
// That has no bound, so a node that is short of room writes them in parts, which share the cache.

#include <rocksdb/file_system.h>
#include <rocksdb/table.h>

#include <atomic>
#include <memory>

#include "node/store/rocks_cache.h"
#include "node/store/rocks_table_tail.h"

namespace ridge {

// Makes room for the index and filter of a table that RocksDB is opening on this thread, until the
// result is destroyed. Meanwhile `misfits` counts it if they are large, whole and cannot be held,
// as after a restart with less memory: each lookup may then have to read them again.
std::unique_ptr<rocksdb::FSRandomAccessFile> AdmitTable(
    std::unique_ptr<rocksdb::FSRandomAccessFile> file, TableMetadata metadata, RocksCache& cache,
    std::atomic<int>& misfits);

std::shared_ptr<rocksdb::TableFactory> MakeTableFactory(const std::shared_ptr<RocksCache>& cache);
// For checking: it keeps nothing, so opening a table reads every part of its index and filter.
std::shared_ptr<rocksdb::TableFactory> MakeUncachedTableFactory();

}  // namespace ridge
