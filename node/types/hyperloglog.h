#pragma once

// A HyperLogLog is a string in Redis' format, so that values move between the two:
//
//   value = "HYLL" encoding:u8 unused:u8[3] count:u64 registers
//
// The count is a cache, which is stale while its top bit is set. Dense registers (encoding 0) take
// six bits each, lowest first. Sparse ones (encoding 1) are described in hyperloglog_sparse.h.
// Clients can store any bytes, so all but HasValidHeader take a value that has passed it, and
// report sparse registers that are corrupt.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ridge::hll {

inline constexpr size_t kRegisters = 16'384;
inline constexpr size_t kEncodingOffset = 4;
inline constexpr size_t kCountOffset = 8;
inline constexpr size_t kHeaderBytes = 16;
inline constexpr size_t kDenseBytes = kHeaderBytes + kRegisters * 6 / 8;
// A sparse value that would grow past this becomes dense.
inline constexpr size_t kMaxGrownSparseBytes = 3000;
// Any longer value has too many registers.
inline constexpr size_t kMaxBytes = kHeaderBytes + 2 * kRegisters;
// Sparse, with a stale count.
inline constexpr std::string_view kEmpty{"HYLL\1\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff",
                                         kHeaderBytes + 2};

// What an element says: that this register is at least `rank`.
struct Observation {
  size_t index;
  uint8_t rank;
};
Observation Observe(std::string_view element);

// Bytes that replace those at `offset` of a value.
struct Patch {
  size_t offset;
  size_t size;
  std::array<char, 2> storage;

  std::string_view bytes() const { return {storage.data(), size}; }
};

bool HasValidHeader(std::string_view value);
inline bool IsDense(std::string_view value) { return value[kEncodingOffset] == 0; }

// Nothing if it is stale.
std::optional<int64_t> CachedCount(std::string_view value);
Patch MarkStale(std::string_view value);
// Ignores the cache. Nothing if the value is corrupt.
std::optional<int64_t> Count(std::string_view value);

// These leave the cache as it is. The first gives nothing if the register is high enough already.
std::optional<Patch> RaiseDense(std::string_view value, Observation seen);
enum class Raised : uint8_t { kNo, kYes, kCorrupt };
Raised Raise(std::string& value, Observation seen);

// The highest of each register among several values.
class Union {
 public:
  // False if the value is corrupt.
  bool Add(std::string_view value);
  int64_t Count() const;
  // `value` has been added, or is empty. It becomes dense if any of them was.
  void StoreIn(std::string& value) const;
  void StoreDenseIn(std::string& value) const;

 private:
  std::array<uint8_t, kRegisters> ranks_{};
  bool any_dense_ = false;
};

}  // namespace ridge::hll
