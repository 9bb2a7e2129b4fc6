#pragma once

// A string longer than a page is kept as pages, which are cached, logged and stored one by one. So
// a small change or read costs a page, and no record or row is large.

#include <endian.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "base/coding.h"
#include "node/keyspace/value.h"
#include "protocol/slot.h"

namespace ridge {

inline constexpr size_t kPageBytes = size_t{16} << 10;

// What the key of a long string holds: generation:u64 size:u64. Pages that are missing or short
// read as zeros.
struct LongString {
  uint64_t generation = 0;  // Never given out twice in a shard, so old pages cannot show through.
  uint64_t size = 0;

  static LongString In(std::string_view bytes) { return LoadFixed<LongString>(bytes.data()); }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  uint32_t pages() const { return (size + kPageBytes - 1) / kPageBytes; }
};

inline bool IsWellFormed(const Value& value) {
  return value.type == ValueType::kLongString ? value.bytes.size() == sizeof(LongString)
                                              : value.bytes.size() <= kPageBytes;
}

// What a page is found by: slot:u16 generation:u64 number:u32, big-endian like a row's key.
class PageName {
 public:
  static constexpr size_t kBytes = 14;

  PageName(Slot slot, uint64_t generation, uint32_t number) {
    PutFixed(PutFixed(PutFixed(bytes_.data(), htobe16(slot)), htobe64(generation)),
             htobe32(number));
  }
  std::string_view view() const { return {bytes_.data(), kBytes}; }

  static Slot SlotIn(std::string_view name) { return be16toh(LoadFixed<Slot>(name.data())); }
  static uint64_t GenerationIn(std::string_view name) {
    return be64toh(LoadFixed<uint64_t>(name.data() + sizeof(Slot)));
  }

 private:
  std::array<char, kBytes> bytes_;
};

}  // namespace ridge
