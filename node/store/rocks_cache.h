#pragma once

#include <rocksdb/cache.h>

#include <memory>
#include <mutex>

namespace ridge {

// A node's block cache. It keeps the indexes and filters of tables, and no data block: rows worth
// keeping are in the hot tier, and the kernel caches files. Thread-safe. Only node/store/ includes
// this.
class RocksCache final : public rocksdb::Cache {
 public:
  explicit RocksCache(size_t limit_bytes);

  // A table is opened whose index and filter take `bytes`. Returns whether it may hold them itself,
  // which comes out of the limit. Otherwise the capacity follows them: it is no larger than they
  // need, since RocksDB leaves the blocks of a deleted table in the cache until it is full.
  bool AddTable(size_t bytes, bool can_hold);
  void RemoveTable(size_t bytes, bool held);
  // The open tables leave so much room that a new one can be held, even beside all that it
  // replaces.
  bool IsRoomy() const;

  // Blocks come through these two, and data blocks are those of low priority.
  rocksdb::Status Insert(const rocksdb::Slice& key, void* value, const CacheItemHelper* helper,
                         size_t charge, Handle** handle, Priority priority) override;
  Handle* Lookup(const rocksdb::Slice& key, const CacheItemHelper*, const CreateCallback&,
                 Priority priority, bool, rocksdb::Statistics*) override {
    return priority == Priority::LOW ? nullptr : kept_->Lookup(key);
  }

  // A handle may be that of a block that is not kept.
  using Cache::Release;
  bool Ref(Handle* handle) override;
  bool Release(Handle* handle, bool erase) override;
  void* Value(Handle* handle) override;
  size_t GetUsage(Handle* handle) const override;
  size_t GetCharge(Handle* handle) const override { return GetUsage(handle); }
  DeleterFn GetDeleter(Handle* handle) const override;

  const char* Name() const override { return "RocksCache"; }
  rocksdb::Status Insert(const rocksdb::Slice& key, void* value, size_t charge, DeleterFn deleter,
                         Handle** handle, Priority priority) override {
    return kept_->Insert(key, value, charge, deleter, handle, priority);
  }
  Handle* Lookup(const rocksdb::Slice& key, rocksdb::Statistics*) override {
    return kept_->Lookup(key);
  }
  void Erase(const rocksdb::Slice& key) override { kept_->Erase(key); }
  void EraseUnRefEntries() override { kept_->EraseUnRefEntries(); }
  uint64_t NewId() override { return kept_->NewId(); }
  void SetCapacity(size_t bytes) override { kept_->SetCapacity(bytes); }
  size_t GetCapacity() const override { return kept_->GetCapacity(); }
  void SetStrictCapacityLimit(bool strict) override { kept_->SetStrictCapacityLimit(strict); }
  bool HasStrictCapacityLimit() const override { return kept_->HasStrictCapacityLimit(); }
  size_t GetUsage() const override { return kept_->GetUsage(); }
  size_t GetPinnedUsage() const override { return kept_->GetPinnedUsage(); }
  void ApplyToAllEntries(
      const std::function<void(const rocksdb::Slice&, void*, size_t, DeleterFn)>& visit,
      const ApplyToAllEntriesOptions& options) override {
    kept_->ApplyToAllEntries(visit, options);
  }

 private:
  void Resize();

  const size_t limit_bytes_;
  const std::shared_ptr<Cache> kept_;
  mutable std::mutex mutex_;
  size_t held_bytes_ = 0;
  size_t cached_bytes_ = 0;
};

}  // namespace ridge
