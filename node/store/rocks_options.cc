#include "node/store/rocks_options.h"

#include <rocksdb/cache.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/options.h>
#include <rocksdb/rate_limiter.h>
#include <rocksdb/table.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <limits>

#include "base/logging.h"
#include "node/store/rocks_read_watch.h"

namespace ridge {
namespace {

constexpr size_t kBlockCacheBytes = 64 << 20;
constexpr int64_t kCompactionBytesPerSecond = 256 << 20;
constexpr int kMaxOpenFilesPerStore = 64;
constexpr size_t kMaxManifestBytes = 4 << 20;
constexpr size_t kMaxLogLineBytes = 1024;

class ForwardingLogger final : public rocksdb::Logger {
 public:
  explicit ForwardingLogger(std::string directory)
      : Logger(rocksdb::WARN_LEVEL), directory_(std::move(directory)) {}

  // Lines without a level are informational.
  void Logv(const char*, va_list) override {}

  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list values) override {
    if (level < rocksdb::WARN_LEVEL || level == rocksdb::HEADER_LEVEL) return;
    // Ingestion always warns of this, since it reads a file before the MANIFEST lists it.
    if (std::strstr(format, "opened without unique ID") != nullptr) return;
    std::array<char, kMaxLogLineBytes> line{};
    std::vsnprintf(line.data(), line.size(), format, values);
    Log(level == rocksdb::WARN_LEVEL ? Severity::kWarning : Severity::kError, "store {}: {}",
        directory_, line.data());
  }

 private:
  const std::string directory_;
};

rocksdb::BlockBasedTableOptions TableOptions() {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(kBlockCacheBytes, /*num_shard_bits=*/4);
  // Compression, checksum and index entry are paid per block, so larger blocks make cuts cheaper.
  table.block_size = 16 << 10;
  table.checksum = rocksdb::kXXH3;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(/*bits_per_key=*/10));
  table.cache_index_and_filter_blocks = true;
  // The whole filter of a file of small rows takes megabytes, which one cache miss would reread.
  table.partition_filters = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  return table;
}

}  // namespace

rocksdb::Options SharedRocksOptions(rocksdb::Env& env) {
  env.SetBackgroundThreads(1, rocksdb::Env::LOW);
  env.LowerThreadPoolCPUPriority(rocksdb::Env::LOW);

  rocksdb::Options options;
  options.env = &env;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(TableOptions()));
  options.compression = rocksdb::kLZ4Compression;
  options.paranoid_checks = true;
  options.statistics = MakeReadWatch();
  options.max_bgerror_resume_count = 0;

  options.rate_limiter.reset(rocksdb::NewGenericRateLimiter(kCompactionBytesPerSecond));
  options.max_background_compactions = 1;
  options.level_compaction_dynamic_level_bytes = true;
  // A cut spans its shard's whole key range, so each compaction of level 0 rewrites the level
  // below.
  options.level0_file_num_compaction_trigger = 8;
  // These stalls would hold back nothing, and only fill the log with warnings.
  options.level0_slowdown_writes_trigger = std::numeric_limits<int16_t>::max();
  options.level0_stop_writes_trigger = std::numeric_limits<int16_t>::max();
  options.soft_pending_compaction_bytes_limit = 0;
  options.hard_pending_compaction_bytes_limit = 0;

  // A node has dozens of stores, so what each holds while idle stays small.
  options.allow_fallocate = false;
  options.max_manifest_file_size = kMaxManifestBytes;
  options.max_open_files = kMaxOpenFilesPerStore;
  options.table_cache_numshardbits = 0;
  options.max_file_opening_threads = 1;
  options.skip_stats_update_on_db_open = true;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

void ForwardRocksLog(rocksdb::Options& options, const std::string& directory) {
  options.info_log = std::make_shared<ForwardingLogger>(directory);
}

}  // namespace ridge
