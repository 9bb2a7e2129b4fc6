#include "tests/support/sim_store.h"

#include <set>

#include "base/logging.h"
#include "node/store/rows.h"
#include "tests/support/sim_store_files.h"

namespace ridge {
namespace {

class SimCursor final : public Store::Cursor {
 public:
  SimCursor(std::shared_ptr<const SimRows> rows, std::string_view end)
      : rows_(std::move(rows)), end_(end), at_(rows_->end()) {}

  void Seek(std::string_view key) override { at_ = rows_->lower_bound(key); }
  void Next() override { ++at_; }
  bool valid() const override { return at_ != rows_->end() && at_->first < end_; }
  std::string_view key() const override { return at_->first; }
  std::string_view value() const override { return at_->second; }
  absl::Status status() const override { return absl::OkStatus(); }

 private:
  const std::shared_ptr<const SimRows> rows_;
  const std::string end_;
  SimRows::const_iterator at_;
};

class SimStore final : public Store {
 public:
  SimStore(SimStoreFiles files, SimRows rows, SimStoreEvents* events, std::set<CopyId>& open)
      : files_(std::move(files)),
        rows_(std::make_shared<const SimRows>(std::move(rows))),
        events_(events),
        open_(open) {
    RIDGE_CHECK(open_.insert(files_.copy).second);
  }
  ~SimStore() override { open_.erase(files_.copy); }

  absl::Status Get(std::span<const std::string_view> keys, Found found) override {
    if (!keys.empty() && keys.back().starts_with(static_cast<char>(rows::Kind::kRecord))) {
      RIDGE_RETURN_IF_ERROR(Verify());
    }
    for (size_t at = 0; at < keys.size(); ++at) {
      if (const auto row = rows_->find(keys[at]); row != rows_->end()) found(at, row->second);
    }
    return absl::OkStatus();
  }
  std::unique_ptr<Cursor> Read(std::string_view end) override {
    return std::make_unique<SimCursor>(rows_, end);
  }
  std::unique_ptr<Writer> Write() override { return std::make_unique<Change>(*this); }
  double backlog() const override { return 0; }
  uint64_t disk_bytes() const override { return 0; }
  absl::Status Verify() override {
    const StoreDamage damage = DamageOfSimStore(files_.files, files_.directory, files_.copy);
    return damage == StoreDamage::kNone ? absl::OkStatus() : files_.Damaged();
  }
  absl::StatusOr<std::unique_ptr<Checkpoint>> TakeCheckpoint() override {
    std::string image = EncodeSimRows(*rows_);
    if (!Verify().ok()) image.back() ^= 1;
    return MakeSimCheckpoint(std::move(image));
  }

 private:
  class Change final : public Writer {
   public:
    explicit Change(SimStore& store) : store_(store), kept_(*store.rows_) {}

    void Put(std::string_view key, std::string_view value) override {
      Delete(key);
      put_.emplace_hint(put_.end(), key, value);
    }
    void Delete(std::string_view key) override {
      RIDGE_CHECK(key > last_key_);
      last_key_ = key;
      kept_.erase(last_key_);
    }
    void DeleteRange(std::string_view from, std::string_view to) override {
      kept_.erase(kept_.lower_bound(from), kept_.lower_bound(to));
    }
    absl::Status Commit() override {
      RIDGE_RETURN_IF_ERROR(store_.Verify());
      kept_.merge(put_);
      const SimStoreFiles& files = store_.files_;
      RIDGE_RETURN_IF_ERROR(ReplaceFile(files.files, files.Path("rows"), EncodeSimRows(kept_)));
      store_.rows_ = std::make_shared<const SimRows>(std::move(kept_));
      if (store_.events_ != nullptr) store_.events_->Committed();
      return absl::OkStatus();
    }

   private:
    SimStore& store_;
    SimRows kept_, put_;
    std::string last_key_;
  };

  const SimStoreFiles files_;
  std::shared_ptr<const SimRows> rows_;
  SimStoreEvents* const events_;
  std::set<CopyId>& open_;
};

class SimStores final : public StoreFactory {
 public:
  SimStores(FileSystem& files, std::string directory, SimStoreEvents* events)
      : files_(files), directory_(std::move(directory)), events_(events) {}

  absl::StatusOr<std::unique_ptr<Store>> Open(CopyId copy, bool create) override {
    const SimStoreFiles store{files_, directory_, copy};
    if (DamageOfSimStore(files_, directory_, copy) == StoreDamage::kFatal) return store.Damaged();
    absl::StatusOr<std::string> image = files_.Read(store.Path("rows"));
    if (create && absl::IsNotFound(image.status())) {
      image = EncodeSimRows({});
      RIDGE_RETURN_IF_ERROR(ReplaceFile(files_, store.Path("rows"), *image));
    }
    RIDGE_RETURN_IF_ERROR(image.status());
    RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));
    RIDGE_ASSIGN_OR_RETURN(SimRows rows, DecodeSimRows(*image));
    if (!opened_.insert(copy).second && events_ != nullptr) events_->Reopened();
    return std::make_unique<SimStore>(store, std::move(rows), events_, open_);
  }

  absl::StatusOr<std::unique_ptr<StoreImport>> Import(CopyId copy,
                                                      std::vector<CheckpointFile> files) override {
    return BeginSimImport({files_, directory_, copy}, std::move(files));
  }

  absl::Status Adopt(CopyId copy) override {
    RIDGE_CHECK(!open_.contains(copy));
    const SimStoreFiles store{files_, directory_, copy};
    if (!files_.Rename(store.Path("staged.whole"), store.Path("rows")).ok()) {
      return absl::FailedPreconditionError(store.Path("rows") + " has no finished import");
    }
    opened_.erase(copy);
    if (events_ != nullptr) events_->Adopted(copy);
    return store.RemoveAll("", {"rows"});
  }

  absl::Status Remove(CopyId copy) override {
    RIDGE_CHECK(!open_.contains(copy));
    return SimStoreFiles{files_, directory_, copy}.RemoveAll("");
  }

  // Nothing here ever waits.
  void Interrupt() override {}

 private:
  FileSystem& files_;
  const std::string directory_;
  SimStoreEvents* const events_;
  std::set<CopyId> open_;
  std::set<CopyId> opened_;  // At some time.
};

}  // namespace

std::unique_ptr<StoreFactory> MakeSimStores(FileSystem& files, std::string directory,
                                            SimStoreEvents* events) {
  return std::make_unique<SimStores>(files, std::move(directory), events);
}

void DamageSimStore(FileSystem& files, const std::string& directory, CopyId copy,
                    StoreDamage damage) {
  const std::string path = SimStoreFiles{files, directory, copy}.Path("damage");
  RIDGE_CHECK(ReplaceFile(files, path, std::string(1, static_cast<char>(damage))).ok());
}

StoreDamage DamageOfSimStore(FileSystem& files, const std::string& directory, CopyId copy) {
  const auto mark = files.Read(SimStoreFiles{files, directory, copy}.Path("damage"));
  return mark.ok() ? static_cast<StoreDamage>(mark->front()) : StoreDamage::kNone;
}

}  // namespace ridge
