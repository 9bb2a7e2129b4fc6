#include "node/store/rocks_store.h"

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>

#include "node/store/rocks_database.h"
#include "node/store/rocks_options.h"
#include "node/store/rocks_read_watch.h"

namespace ridge {
namespace {

// Builds one table file and ingests it. All of the file gets one sequence number, and a range
// deletion covers only lower ones, so it spares the file's own rows.
class RocksWriter final : public Store::Writer {
 public:
  RocksWriter(RocksDatabase& database, const rocksdb::Options& options)
      : database_(database),
        path_(database.NewDraftPath()),
        file_(rocksdb::EnvOptions(options), options, /*column_family=*/nullptr,
              /*invalidate_page_cache=*/false),
        status_(database.AwaitRoom()) {
    if (status_.ok()) Note(file_.Open(path_));
  }

  // Ingestion has removed the draft, unless the change failed or was abandoned.
  ~RocksWriter() override { database_.db().GetEnv()->DeleteFile(path_).PermitUncheckedError(); }

  void Put(std::string_view key, std::string_view value) override {
    if (status_.ok()) Note(file_.Put(key, value));
  }

  void Delete(std::string_view key) override {
    if (status_.ok()) Note(file_.Delete(key));
  }

  void DeleteRange(std::string_view from, std::string_view to) override {
    if (status_.ok() && from < to) Note(file_.DeleteRange(from, to));
  }

  absl::Status Commit() override {
    if (status_.ok()) Note(file_.Finish());
    return status_.ok() ? database_.Ingest(path_) : status_;
  }

 private:
  void Note(const rocksdb::Status& status) {
    if (!status.ok()) [[unlikely]] {
      status_ = database_.Check(status);
    }
  }

  RocksDatabase& database_;
  const std::string path_;
  rocksdb::SstFileWriter file_;
  absl::Status status_;  // The first failure.
};

class RocksCursor final : public Store::Cursor {
 public:
  RocksCursor(const RocksDatabase& database, std::string_view end)
      : database_(database), end_(end), bound_(end_) {
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound_;
    rows_.reset(database.db().NewIterator(options));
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
    return database_.Check(unreported ? rocksdb::Status::Corruption("a table cannot be read")
                                      : rows_->status());
  }

 private:
  template <typename Step>
  void Move(Step step) {
    const uint64_t before = FailedReadsOnThisThread();
    step();
    read_failed_ |= FailedReadsOnThisThread() != before;
  }

  const RocksDatabase& database_;
  const std::string end_;
  const rocksdb::Slice bound_;
  std::unique_ptr<rocksdb::Iterator> rows_;
  bool read_failed_ = false;
};

class RocksStore final : public Store {
 public:
  RocksStore(std::unique_ptr<RocksDatabase> database, const rocksdb::Options& options)
      : database_(std::move(database)), options_(options) {}

  absl::Status Get(std::span<const std::string_view> keys, Found report) override {
    const std::vector<rocksdb::Slice> slices(keys.begin(), keys.end());
    std::vector<rocksdb::PinnableSlice> found(keys.size());
    std::vector<rocksdb::Status> statuses(keys.size());
    rocksdb::DB& db = database_->db();
    db.MultiGet(rocksdb::ReadOptions(), db.DefaultColumnFamily(), keys.size(), slices.data(),
                found.data(), statuses.data());
    for (size_t i = 0; i < keys.size(); ++i) {
      if (statuses[i].IsNotFound()) continue;
      RIDGE_RETURN_IF_ERROR(database_->Check(statuses[i]));
      report(i, found[i].ToStringView());
    }
    return absl::OkStatus();
  }

  std::unique_ptr<Cursor> Read(std::string_view end) override {
    return std::make_unique<RocksCursor>(*database_, end);
  }

  std::unique_ptr<Writer> Write() override {
    return std::make_unique<RocksWriter>(*database_, options_);
  }

  double backlog() const override { return database_->Level0Files() >= kMaxLevel0Files ? 1 : 0; }
  absl::Status Verify() override { return database_->Check(database_->db().VerifyChecksum()); }

 private:
  const std::unique_ptr<RocksDatabase> database_;
  const rocksdb::Options& options_;
};

class RocksStores final : public StoreFactory {
 public:
  RocksStores(std::string directory, rocksdb::Env& env)
      : directory_(std::move(directory)), options_(SharedRocksOptions(env)) {}

  absl::StatusOr<std::unique_ptr<Store>> Open(CopyId copy, bool create) override {
    const std::string name = std::to_string(static_cast<uint32_t>(copy));
    RIDGE_ASSIGN_OR_RETURN(auto database, RocksDatabase::Open(options_, directory_, name, create));
    return std::make_unique<RocksStore>(std::move(database), options_);
  }

 private:
  const std::string directory_;
  const rocksdb::Options options_;
};

}  // namespace

std::unique_ptr<StoreFactory> MakeRocksStores(std::string directory, rocksdb::Env* env) {
  return std::make_unique<RocksStores>(std::move(directory),
                                       env != nullptr ? *env : *rocksdb::Env::Default());
}

}  // namespace ridge
