#include "node/store/rocks_read_watch.h"

#include <rocksdb/statistics.h>

namespace ridge {
namespace {

thread_local uint64_t failed_reads = 0;

class ReadWatch final : public rocksdb::Statistics {
 public:
  ReadWatch() { set_stats_level(rocksdb::kExceptHistogramOrTimers); }

  void recordTick(uint32_t ticker, uint64_t count) override {
    if (ticker == rocksdb::BLOCK_CACHE_MISS || ticker == rocksdb::NO_FILE_ERRORS) {
      failed_reads += count;
    } else if (ticker == rocksdb::BLOCK_CACHE_ADD) {
      failed_reads -= count;
    }
  }

  uint64_t getTickerCount(uint32_t) const override { return 0; }
  uint64_t getAndResetTickerCount(uint32_t) override { return 0; }
  void setTickerCount(uint32_t, uint64_t) override {}
  void histogramData(uint32_t, rocksdb::HistogramData*) const override {}
  void recordInHistogram(uint32_t, uint64_t) override {}
};

}  // namespace

std::shared_ptr<rocksdb::Statistics> MakeReadWatch() { return std::make_shared<ReadWatch>(); }

uint64_t FailedReadsOnThisThread() { return failed_reads; }

}  // namespace ridge
