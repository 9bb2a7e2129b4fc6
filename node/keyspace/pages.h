#pragma once

// A long string or a collection that outgrows its key's record is kept as pages, which are cached,
// logged and stored one by one. So a small change or read costs a page, and no record or row is
// large. A value's pages are named by its generation, which is never given out twice in a shard.

#include <endian.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "base/coding.h"
#include "node/keyspace/tree_page.h"
#include "node/keyspace/value.h"
#include "protocol/slot.h"

namespace ridge {

inline constexpr size_t kPageBytes = size_t{16} << 10;

constexpr uint64_t PagesFor(uint64_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes; }

// What the key of a long string holds: generation:u64 size:u64. Pages that are missing or short
// read as zeros.
struct LongString {
  uint64_t generation = 0;
  uint64_t size = 0;

  static LongString In(std::string_view bytes) { return LoadFixed<LongString>(bytes.data()); }
};

// Some numbers of one generation's pages. Not all of them need exist.
struct PageRun {
  uint64_t generation = 0;
  uint64_t first = 0;
  uint64_t end = 0;

  // Covers every page of what a key holds. The generation is 0 if it has never had one.
  static PageRun Of(const Value& value) {
    if (value.type == ValueType::kLongString) {
      const LongString string = LongString::In(value.bytes);
      return {string.generation, 0, PagesFor(string.size)};
    }
    if (!IsCollection(value.type)) return {};
    const TreePage root(value.bytes);
    const Paging paging = root.head().paging;
    return {paging.generation, 1, root.is_leaf() && paging.blob_bytes == 0 ? 1 : paging.next_page};
  }
};

inline bool IsWellFormed(const Value& value) {
  if (value.type > ValueType::kLongString || value.bytes.size() > kPageBytes) return false;
  if (value.type == ValueType::kLongString) return value.bytes.size() == sizeof(LongString);
  return !IsCollection(value.type) || TreePage::HasSoundHeader(value.bytes);
}

// What a page is found by: slot:u16 generation:u64 number:u48, big-endian like a row's key.
class PageName {
 public:
  static constexpr size_t kBytes = 16;

  PageName(Slot slot, uint64_t generation, uint64_t number) {
    PutFixed(PutFixed(bytes_.data(), htobe64(uint64_t{slot} << 48 | generation >> 16)),
             htobe64(generation << 48 | number));
  }
  std::string_view view() const { return {bytes_.data(), kBytes}; }

  static Slot SlotIn(std::string_view name) { return be16toh(LoadFixed<Slot>(name.data())); }
  static uint64_t GenerationIn(std::string_view name) {
    return be64toh(LoadFixed<uint64_t>(name.data() + sizeof(Slot)));
  }
  static uint64_t NumberIn(std::string_view name) {
    return be64toh(LoadFixed<uint64_t>(name.data() + sizeof(uint64_t))) << 16 >> 16;
  }

 private:
  std::array<char, kBytes> bytes_;
};

}  // namespace ridge
