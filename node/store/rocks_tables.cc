#include "node/store/rocks_tables.h"

#include <rocksdb/filter_policy.h>

#include <utility>

namespace ridge {
namespace {

constexpr size_t kLargeBytes = 64 << 10;

// RocksDB opens a table's file and then at once asks for its reader, but passes the file on only
// inside a type of its own.
thread_local bool hold_next_table = false;

class OpenTable final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  OpenTable(std::unique_ptr<FSRandomAccessFile> file, TableMetadata metadata, RocksCache& cache,
            std::atomic<int>& misfits)
      : FSRandomAccessFileOwnerWrapper(std::move(file)),
        cache_(cache),
        bytes_(metadata.bytes),
        held_(cache.AddTable(bytes_, /*can_hold=*/!metadata.in_parts)),
        misfits_(!metadata.in_parts && !held_ && bytes_ > kLargeBytes ? &misfits : nullptr) {
    hold_next_table = held_;
    if (misfits_ != nullptr) ++*misfits_;
  }
  ~OpenTable() override {
    cache_.RemoveTable(bytes_, held_);
    if (misfits_ != nullptr) --*misfits_;
  }

 private:
  RocksCache& cache_;
  const size_t bytes_;
  const bool held_;
  std::atomic<int>* const misfits_;
};

rocksdb::BlockBasedTableOptions Whole(std::shared_ptr<rocksdb::Cache> cache) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = kTableFormatVersion;
  table.checksum = rocksdb::kXXH3;
  // Each cold read copies, checks and decompresses a whole block.
  table.block_size = 2 << 10;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(/*bits_per_key=*/10));
  table.block_cache = std::move(cache);
  table.index_block_restart_interval = 4;
  table.enable_index_compression = false;
  return table;
}

rocksdb::BlockBasedTableOptions InParts(std::shared_ptr<rocksdb::Cache> cache) {
  rocksdb::BlockBasedTableOptions table = Whole(std::move(cache));
  table.cache_index_and_filter_blocks = true;
  table.partition_filters = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  // Smaller parts slow down batches of keys, and larger ones each miss.
  table.metadata_block_size = 8 << 10;
  // The lists of parts are used so often that they stay cached, and pinning them has no bound.
  table.pin_top_level_index_and_filter = false;
  return table;
}

// Either of its two factories reads either layout.
class Tables final : public rocksdb::TableFactory {
 public:
  explicit Tables(const std::shared_ptr<RocksCache>& cache)
      : cache_(*cache),
        whole_(rocksdb::NewBlockBasedTableFactory(Whole(cache))),
        in_parts_(rocksdb::NewBlockBasedTableFactory(InParts(cache))) {}

  const char* Name() const override { return "RidgeTables"; }
  const Customizable* Inner() const override { return in_parts_.get(); }
  bool IsDeleteRangeSupported() const override { return true; }

  using TableFactory::NewTableReader;
  rocksdb::Status NewTableReader(const rocksdb::ReadOptions& read,
                                 const rocksdb::TableReaderOptions& options,
                                 std::unique_ptr<rocksdb::RandomAccessFileReader>&& file,
                                 uint64_t file_bytes, std::unique_ptr<rocksdb::TableReader>* reader,
                                 bool prefetch) const override {
    const TableFactory& chosen = std::exchange(hold_next_table, false) ? *whole_ : *in_parts_;
    return chosen.NewTableReader(read, options, std::move(file), file_bytes, reader, prefetch);
  }

  rocksdb::TableBuilder* NewTableBuilder(const rocksdb::TableBuilderOptions& options,
                                         rocksdb::WritableFileWriter* file) const override {
    return (cache_.IsRoomy() ? whole_ : in_parts_)->NewTableBuilder(options, file);
  }

 private:
  const RocksCache& cache_;
  const std::unique_ptr<TableFactory> whole_;
  const std::unique_ptr<TableFactory> in_parts_;
};

}  // namespace

std::unique_ptr<rocksdb::FSRandomAccessFile> AdmitTable(
    std::unique_ptr<rocksdb::FSRandomAccessFile> file, TableMetadata metadata, RocksCache& cache,
    std::atomic<int>& misfits) {
  return std::make_unique<OpenTable>(std::move(file), metadata, cache, misfits);
}

std::shared_ptr<rocksdb::TableFactory> MakeTableFactory(const std::shared_ptr<RocksCache>& cache) {
  return std::make_shared<Tables>(cache);
}

std::shared_ptr<rocksdb::TableFactory> MakeUncachedTableFactory() {
  return std::shared_ptr<rocksdb::TableFactory>(
      rocksdb::NewBlockBasedTableFactory(InParts(rocksdb::NewLRUCache(0))));
}

}  // namespace ridge
