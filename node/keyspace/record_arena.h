#pragma once

#include <cstddef>
#include <list>
#include <memory>

namespace ridge {

// Memory for records, handed out in order from a queue of chunks, and taken back a whole chunk at a
// time. A general allocator would be left with a few hot records on every page after an eviction,
// and could give nothing back.
class RecordArena {
 public:
  // So much after any record may be read, though it means nothing.
  static constexpr size_t kReadableBeyond = 48;

  struct Chunk {
    std::unique_ptr<char[]> memory;
    size_t size = 0;
    size_t used = 0;
  };

  // `bytes` keep the alignment of records.
  char* Allocate(size_t bytes) {
    if (open_ == nullptr || open_->size - open_->used < bytes + kReadableBeyond) [[unlikely]] {
      OpenChunk(bytes);
    }
    open_->used += bytes;
    used_bytes_ += bytes;
    return open_->memory.get() + open_->used - bytes;
  }

  size_t held_bytes() const { return held_bytes_; }
  size_t used_bytes() const { return used_bytes_; }

  // The chunks that can be taken.
  size_t loose_chunks() const { return loose_.size(); }
  Chunk TakeOldest();

  // Keeps all that is allocated so far where it is, for another thread to read.
  void Pin() { pinned_.splice(pinned_.end(), loose_); }
  void Unpin() { loose_.splice(loose_.begin(), pinned_); }

 private:
  void OpenChunk(size_t least_bytes);

  std::list<Chunk> pinned_;
  std::list<Chunk> loose_;
  Chunk* open_ = nullptr;  // The newest, in either list.
  size_t held_bytes_ = 0;
  size_t used_bytes_ = 0;
};

}  // namespace ridge
