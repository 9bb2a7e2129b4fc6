#include "node/store/rocks_store.h"

#include <absl/container/fixed_array.h>
#include <rocksdb/perf_level.h>

#include "node/store/rocks_checkpoint.h"
#include "node/store/rocks_database.h"
#include "node/store/rocks_import.h"
#include "node/store/rocks_merger.h"
#include "node/store/rocks_read_watch.h"
#include "node/store/rocks_writer.h"

namespace ridge {
namespace {

// As many as RocksDB looks up together. Their blocks are in memory at once.
constexpr size_t kKeysPerBatch = 32;

template <typename T>
using Batch = absl::FixedArray<T, kKeysPerBatch>;

class RocksCursor final : public Store::Cursor {
 public:
  RocksCursor(const RocksDatabase& database, std::string_view end)
      : directory_(database.directory()), instance_(database.instance()), end_(end), bound_(end_) {
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound_;
    rows_.reset(instance_->db().NewIterator(options));
  }

  void Seek(std::string_view key) override {
    Move([&] { rows_->Seek(key); });
  }
  void Next() override {
    Move([&] { rows_->Next(); });
  }
  bool valid() const override { return !read_failed_ && rows_->Valid(); }
  std::string_view key() const override { return rows_->key().ToStringView(); }
  std::string_view value() const override { return rows_->value().ToStringView(); }

  absl::Status status() const override {
    const bool unreported = read_failed_ && rows_->status().ok();
    return directory_.Check(unreported ? rocksdb::Status::Corruption("a table cannot be read")
                                       : rows_->status());
  }

 private:
  template <typename Step>
  void Move(Step step) {
    const uint64_t before = FailedReadsOnThisThread();
    step();
    read_failed_ |= FailedReadsOnThisThread() != before;
  }

  const RocksDirectory& directory_;
  const std::shared_ptr<RocksInstance> instance_;
  const std::string end_;
  const rocksdb::Slice bound_;
  std::unique_ptr<rocksdb::Iterator> rows_;
  bool read_failed_ = false;
};

class RocksStore final : public Store {
 public:
  RocksStore(std::unique_ptr<RocksDatabase> database, RocksMerger& merger)
      : database_(std::move(database)), member_(merger, *database_) {}

  absl::Status Get(std::span<const std::string_view> keys, Found report) override {
    const std::shared_ptr<RocksInstance> instance = database_->instance();
    rocksdb::DB& db = instance->db();
    rocksdb::SetPerfLevel(rocksdb::kDisable);  // For this thread.
    for (size_t first = 0; first < keys.size(); first += kKeysPerBatch) {
      const auto batch = keys.subspan(first, std::min(kKeysPerBatch, keys.size() - first));
      const Batch<rocksdb::Slice> slices(batch.begin(), batch.end());
      Batch<rocksdb::PinnableSlice> found(batch.size());
      Batch<rocksdb::Status> statuses(batch.size());
      db.MultiGet({}, db.DefaultColumnFamily(), batch.size(), slices.data(), found.data(),
                  statuses.data(), /*sorted_input=*/true);
      for (size_t i = 0; i < batch.size(); ++i) {
        if (statuses[i].IsNotFound()) continue;
        if (!statuses[i].ok()) return database_->directory().Check(statuses[i]);
        report(first + i, found[i].ToStringView());
      }
    }
    return absl::OkStatus();
  }

  std::unique_ptr<Cursor> Read(std::string_view end) override {
    return std::make_unique<RocksCursor>(*database_, end);
  }

  std::unique_ptr<Writer> Write() override { return MakeRocksWriter(*database_, member_); }
  double backlog() const override { return member_.backlog(); }
  uint64_t disk_bytes() const override { return member_.disk_bytes(); }
  absl::Status Verify() override { return database_->Verify(); }
  absl::StatusOr<std::unique_ptr<Checkpoint>> TakeCheckpoint() override {
    return TakeRocksCheckpoint(*database_);
  }

 private:
  const std::unique_ptr<RocksDatabase> database_;
  RocksMerger::Member member_;
};

class RocksStores final : public StoreFactory {
 public:
  RocksStores(std::string directory, const RocksSettings& settings)
      : directory_(std::move(directory)), shared_(settings), merger_(settings) {}

  absl::StatusOr<std::unique_ptr<Store>> Open(CopyId copy, bool create) override {
    RIDGE_RETURN_IF_ERROR(StagingOf(copy).Settle());
    auto database = std::make_unique<RocksDatabase>(shared_, directory_, NameOf(copy));
    RIDGE_RETURN_IF_ERROR(database->Open(create));
    return std::make_unique<RocksStore>(std::move(database), merger_);
  }

  absl::StatusOr<std::unique_ptr<StoreImport>> Import(CopyId copy,
                                                      std::vector<CheckpointFile> files) override {
    return StartRocksImport(StagingOf(copy), std::move(files));
  }
  absl::Status Adopt(CopyId copy) override { return StagingOf(copy).Adopt(); }
  absl::Status Remove(CopyId copy) override { return StagingOf(copy).Remove(); }

  void Interrupt() override {
    shared_.interrupted = true;
    merger_.Interrupt();
  }

 private:
  static std::string NameOf(CopyId copy) { return std::to_string(static_cast<uint32_t>(copy)); }
  RocksStaging StagingOf(CopyId copy) const { return {shared_, directory_, NameOf(copy)}; }

  const std::string directory_;
  RocksShared shared_;
  RocksMerger merger_;
};

}  // namespace

std::unique_ptr<StoreFactory> MakeRocksStores(std::string directory,
                                              const RocksSettings& settings) {
  return std::make_unique<RocksStores>(std::move(directory), settings);
}

}  // namespace ridge
