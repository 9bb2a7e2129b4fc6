#include "node/store/rocks_options.h"

#include <rocksdb/env.h>
#include <rocksdb/listener.h>
#include <rocksdb/options.h>
#include <rocksdb/rate_limiter.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <limits>

#include "base/logging.h"
#include "node/store/rocks_read_watch.h"

namespace ridge {
namespace {

constexpr int64_t kMergeBytesPerSecond = 256 << 20;
constexpr size_t kMergeBufferBytes = 128 << 10;
// A run has a level to itself while there are enough, and is otherwise one table in level 0.
constexpr int kLevels = 12;
constexpr size_t kMaxManifestBytes = 1 << 20;
constexpr size_t kMaxLogLineBytes = 1024;
constexpr std::chrono::seconds kLogPause{10};

class ForwardingLogger final : public rocksdb::Logger {
 public:
  ForwardingLogger(std::string directory, std::atomic<Instant>& quiet_until)
      : Logger(rocksdb::WARN_LEVEL), directory_(std::move(directory)), quiet_until_(quiet_until) {}

  // Lines without a level are informational.
  void Logv(const char*, va_list) override {}

  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list values) override {
    if (level < rocksdb::WARN_LEVEL || level == rocksdb::HEADER_LEVEL) return;
    // Ingestion always warns of this, since it reads a file before the MANIFEST lists it.
    if (std::strstr(format, "opened without unique ID") != nullptr) return;
    const Instant now = SystemClock().Now();
    if (now < quiet_until_.load()) return;
    quiet_until_ = now + kLogPause;
    std::array<char, kMaxLogLineBytes> line{};
    std::vsnprintf(line.data(), line.size(), format, values);
    Log(level == rocksdb::WARN_LEVEL ? Severity::kWarning : Severity::kError, "store {}: {}",
        directory_, line.data());
  }

 private:
  const std::string directory_;
  std::atomic<Instant>& quiet_until_;
};

// RocksDB's own recovery would carry on with a MANIFEST whose sync has failed.
class NoRecovery final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status, bool* retry) override {
    *retry = false;
  }
};

}  // namespace

rocksdb::Options SharedRocksOptions(rocksdb::Env& env, size_t memory_bytes,
                                    std::shared_ptr<rocksdb::TableFactory> tables) {
  rocksdb::Options options;
  options.env = &env;
  options.table_factory = std::move(tables);
  options.compression = rocksdb::kLZ4Compression;
  options.paranoid_checks = true;
  options.statistics = MakeReadWatch();
  options.listeners.push_back(std::make_shared<NoRecovery>());
  options.max_bgerror_resume_count = 0;

  // RocksMerger decides what to merge, and when. In this style every cut starts a run of its own.
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  options.disable_auto_compactions = true;
  options.num_levels = kLevels;
  options.rate_limiter.reset(rocksdb::NewGenericRateLimiter(kMergeBytesPerSecond));
  options.compaction_readahead_size = kMergeBufferBytes;
  options.writable_file_max_buffer_size = kMergeBufferBytes;
  // Until a table is finished, its index and the hashes for its filter are in memory. For the
  // smallest rows that is most of its size.
  options.target_file_size_base = std::clamp<size_t>(memory_bytes / 4, 4 << 20, 256 << 20);
  // These stalls would hold back nothing, and only fill the log with warnings.
  options.level0_slowdown_writes_trigger = std::numeric_limits<int16_t>::max();
  options.level0_stop_writes_trigger = std::numeric_limits<int16_t>::max();
  options.soft_pending_compaction_bytes_limit = 0;
  options.hard_pending_compaction_bytes_limit = 0;

  // A node has dozens of stores, so what each holds while idle stays small.
  options.allow_fallocate = false;
  options.max_manifest_file_size = kMaxManifestBytes;
  options.max_open_files = static_cast<int>(std::clamp<size_t>(memory_bytes >> 19, 48, 256));
  options.table_cache_numshardbits = 0;
  options.max_file_opening_threads = 1;
  options.skip_stats_update_on_db_open = true;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

std::shared_ptr<rocksdb::Logger> MakeRocksLogger(std::string directory,
                                                 std::atomic<Instant>& quiet_until) {
  return std::make_shared<ForwardingLogger>(std::move(directory), quiet_until);
}

}  // namespace ridge
