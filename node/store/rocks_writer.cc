#include "node/store/rocks_writer.h"

#include <lz4.h>
#include <rocksdb/sst_file_writer.h>

namespace ridge {
namespace {

double CompressedBytes(const rocksdb::Slice& value) {
  std::string out(LZ4_compressBound(static_cast<int>(value.size())), '\0');
  return LZ4_compress_default(value.data(), out.data(), static_cast<int>(value.size()),
                              static_cast<int>(out.size()));
}

// Evenly spaced rows of a change, by which to estimate how many bytes all of them free.
class RowSample {
 public:
  // `bytes` is the size of the new row, so zero for a delete.
  void Offer(std::string_view key, size_t bytes) {
    if ((++offered_ & (stride_ - 1)) != 0) [[likely]] {
      return;
    }
    rows_.emplace_back(key, bytes);
    if (rows_.size() < kMaxRows) return;
    for (size_t i = 0; i < kMaxRows / 2; ++i) rows_[i] = std::move(rows_[2 * i + 1]);
    rows_.resize(kMaxRows / 2);
    stride_ *= 2;
  }

  uint64_t FreedBytes(rocksdb::DB& db) const {
    double freed = 0;
    for (const auto& [key, bytes] : rows_) {
      rocksdb::PinnableSlice old;
      if (!db.Get({}, db.DefaultColumnFamily(), key, &old).ok()) continue;
      const double kept = static_cast<double>(bytes) / static_cast<double>(key.size() + old.size());
      if (kept < 1) freed += (1 - kept) * (kKeyBytesOnDisk + CompressedBytes(old));
    }
    return static_cast<uint64_t>(freed) * stride_;
  }

 private:
  static constexpr size_t kMaxRows = 32;
  static constexpr double kKeyBytesOnDisk = 10;

  std::vector<std::pair<std::string, size_t>> rows_;
  uint64_t offered_ = 0;
  uint64_t stride_ = 1;
};

// Builds one table file and ingests it. All of the file gets one sequence number, and a range
// deletion covers only lower ones, so it spares the file's own rows.
class RocksWriter final : public Store::Writer {
 public:
  RocksWriter(RocksDatabase& database, RocksMerger::Member& member)
      : database_(database),
        member_(member),
        file_(rocksdb::EnvOptions(database.shared().options), database.shared().options,
              /*column_family=*/nullptr, /*invalidate_page_cache=*/false),
        status_(Start()) {}

  // Ingestion has removed the draft, unless the change failed or was abandoned.
  ~RocksWriter() override {
    if (!path_.empty()) database_.shared().env.DeleteFile(path_).PermitUncheckedError();
  }

  void Put(std::string_view key, std::string_view value) override {
    if (status_.ok()) Note(file_.Put(key, value));
    puts_.Offer(key, key.size() + value.size());
  }

  void Delete(std::string_view key) override {
    if (status_.ok()) Note(file_.Delete(key));
    deletes_.Offer(key, 0);
  }

  void DeleteRange(std::string_view from, std::string_view to) override {
    if (!status_.ok() || from >= to) return;
    Note(file_.DeleteRange(from, to));
    uint64_t bytes = 0;
    const rocksdb::Range range(from, to);
    database_.instance()->db().GetApproximateSizes(&range, 1, &bytes).PermitUncheckedError();
    range_bytes_ += bytes;
  }

  absl::Status Commit() override {
    if (status_.ok()) Note(file_.Finish());
    RIDGE_RETURN_IF_ERROR(status_);
    absl::Status status = database_.Ingest(path_, FreedBytes());
    member_.Changed();
    return status;
  }

 private:
  absl::Status Start() {
    RIDGE_RETURN_IF_ERROR(member_.AwaitRoom());
    RIDGE_ASSIGN_OR_RETURN(path_, database_.StartDraft());
    return database_.directory().Check(file_.Open(path_));
  }

  uint64_t FreedBytes() const {
    const std::shared_ptr<RocksInstance> instance = database_.instance();
    return range_bytes_ + puts_.FreedBytes(instance->db()) + deletes_.FreedBytes(instance->db());
  }

  void Note(const rocksdb::Status& status) {
    if (!status.ok()) [[unlikely]] {
      status_ = database_.directory().Check(status);
    }
  }

  RocksDatabase& database_;
  RocksMerger::Member& member_;
  std::string path_;
  rocksdb::SstFileWriter file_;
  absl::Status status_;  // The first failure.
  RowSample puts_;
  RowSample deletes_;
  uint64_t range_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Store::Writer> MakeRocksWriter(RocksDatabase& database,
                                               RocksMerger::Member& member) {
  return std::make_unique<RocksWriter>(database, member);
}

}  // namespace ridge
