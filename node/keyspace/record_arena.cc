#include "node/keyspace/record_arena.h"

#include <algorithm>
#include <bit>

namespace ridge {

void RecordArena::OpenChunk(size_t least_bytes) {
  // Chunks grow with the arena, since a node has hundreds of arenas and most may be nearly empty.
  constexpr size_t kLeastBytes = size_t{4} << 10, kMostBytes = size_t{256} << 10;
  const size_t usual = std::clamp(std::bit_floor(held_bytes_ / 16), kLeastBytes, kMostBytes);
  const size_t size = std::max(least_bytes + kReadableBeyond, usual);
  open_ = &loose_.emplace_back(Chunk{std::make_unique_for_overwrite<char[]>(size), size});
  held_bytes_ += size;
}

RecordArena::Chunk RecordArena::TakeOldest() {
  if (open_ == &loose_.front()) open_ = nullptr;
  Chunk chunk = std::move(loose_.front());
  loose_.pop_front();
  held_bytes_ -= chunk.size;
  used_bytes_ -= chunk.used;
  return chunk;
}

}  // namespace ridge
