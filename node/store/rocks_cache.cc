#include "node/store/rocks_cache.h"

#include <algorithm>
#include <atomic>

namespace ridge {
namespace {

using Handle = rocksdb::Cache::Handle;

constexpr int kShardBits = 4;
// Room for the uneven filling of shards.
constexpr size_t kSlackBytes = 2 << 20;

// A data block, which lives as long as its reader holds it. Its handle is an odd address.
struct PassingBlock {
  Handle* handle() { return reinterpret_cast<Handle*>(reinterpret_cast<char*>(this) + 1); }

  static PassingBlock* Of(Handle* handle) {
    if (reinterpret_cast<uintptr_t>(handle) % 2 == 0) return nullptr;
    return reinterpret_cast<PassingBlock*>(reinterpret_cast<char*>(handle) - 1);
  }

  void* value;
  size_t charge;
  rocksdb::Cache::DeleterFn deleter;
  std::atomic<int> holders = 1;
};

}  // namespace

RocksCache::RocksCache(size_t limit_bytes)
    : limit_bytes_(limit_bytes),
      kept_(rocksdb::NewLRUCache(0, kShardBits, /*strict_capacity_limit=*/false,
                                 /*high_pri_pool_ratio=*/0)) {}

bool RocksCache::AddTable(size_t bytes, bool can_hold) {
  const std::lock_guard lock(mutex_);
  const bool held = can_hold && held_bytes_ + bytes <= limit_bytes_ - limit_bytes_ / 16;
  (held ? held_bytes_ : cached_bytes_) += bytes;
  Resize();
  return held;
}

void RocksCache::RemoveTable(size_t bytes, bool held) {
  const std::lock_guard lock(mutex_);
  (held ? held_bytes_ : cached_bytes_) -= bytes;
  Resize();
}

bool RocksCache::IsRoomy() const {
  const std::lock_guard lock(mutex_);
  return held_bytes_ + cached_bytes_ < limit_bytes_ / 2;
}

void RocksCache::Resize() {
  // A block takes more in memory than on disk.
  const size_t wanted = cached_bytes_ + cached_bytes_ / 4 + kSlackBytes;
  kept_->SetCapacity(std::min(limit_bytes_ - held_bytes_, wanted));
}

rocksdb::Status RocksCache::Insert(const rocksdb::Slice& key, void* value,
                                   const CacheItemHelper* helper, size_t charge, Handle** handle,
                                   Priority priority) {
  if (priority != Priority::LOW || handle == nullptr) {
    return kept_->Insert(key, value, charge, helper->del_cb, handle, priority);
  }
  *handle = (new PassingBlock{value, charge, helper->del_cb})->handle();
  return rocksdb::Status::OK();
}

bool RocksCache::Ref(Handle* handle) {
  PassingBlock* block = PassingBlock::Of(handle);
  return block != nullptr ? ++block->holders > 0 : kept_->Ref(handle);
}

bool RocksCache::Release(Handle* handle, bool erase) {
  PassingBlock* block = PassingBlock::Of(handle);
  if (block == nullptr) return kept_->Release(handle, erase);
  if (--block->holders > 0) return false;
  block->deleter({}, block->value);
  delete block;
  return true;
}

void* RocksCache::Value(Handle* handle) {
  const PassingBlock* block = PassingBlock::Of(handle);
  return block != nullptr ? block->value : kept_->Value(handle);
}

size_t RocksCache::GetUsage(Handle* handle) const {
  const PassingBlock* block = PassingBlock::Of(handle);
  return block != nullptr ? block->charge : kept_->GetUsage(handle);
}

rocksdb::Cache::DeleterFn RocksCache::GetDeleter(Handle* handle) const {
  const PassingBlock* block = PassingBlock::Of(handle);
  return block != nullptr ? block->deleter : kept_->GetDeleter(handle);
}

}  // namespace ridge
