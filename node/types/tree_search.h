#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "node/keyspace/record_arena.h"
#include "node/keyspace/tree_page.h"

namespace ridge {

// Finds a key in pages that lie in a RecordArena. A mispredicted branch costs more than comparing
// two short keys, so there is none unless they share their first kLeadBytes.
class PageSearch {
 public:
  static constexpr size_t kLeadBytes = 32;
  static_assert(kLeadBytes < RecordArena::kReadableBeyond);

  // It has the last entry that is not above the key, or else the page's first.
  struct Range {
    size_t first = 0;
    size_t size = 0;

    size_t middle() const { return first + size / 2; }
  };

  explicit PageSearch(std::string_view key) : key_(key) {
    CopyBytes(lead_.data(), key.substr(0, kLeadBytes));
  }

  // In these, `whole` gives all of a long key, and is called only if its first bytes do not decide.
  template <typename Whole>
  [[gnu::always_inline]] void Halve(const TreePage& page, Range& range, Whole whole) const {
    const size_t half = range.size / 2;
    range.first += half & -static_cast<size_t>(Reaches(page, range.first + half, whole));
    range.size -= half;
  }

  template <typename Whole>
  size_t Find(const TreePage& page, Whole whole) const {
    Range range{0, page.count()};
    while (range.size > 1) Halve(page, range, whole);
    return range.first;
  }

  // Of the entry at `at` with the key.
  template <typename Whole>
  int Compare(const TreePage& page, size_t at, Whole whole) const {
    const EntryPart its = page.EntryAt(at).key;
    return (its.is_long() && key_.starts_with(its.bytes) ? whole(its) : its.bytes).compare(key_);
  }

 private:
  size_t SharedLead(const char* bytes) const {
#ifdef __SSE2__
    const auto equal = [&](size_t at) -> uint32_t {
      return _mm_movemask_epi8(
          _mm_cmpeq_epi8(LoadFixed<__m128i>(bytes + at), LoadFixed<__m128i>(lead_.data() + at)));
    };
    return std::countr_one(uint64_t{equal(0) | equal(16) << 16});
#else
    return std::mismatch(bytes, bytes + kLeadBytes, lead_.data()).first - bytes;
#endif
  }

  // The key is not less than that of the entry at `at`.
  template <typename Whole>
  [[gnu::always_inline]] bool Reaches(const TreePage& page, size_t at, Whole whole) const {
    const char* bytes = page.StartOf(at);
    const size_t size = TreeEntry::TakeHeader(bytes) >> 2;
    const size_t shared = SharedLead(bytes);
    if (shared == kLeadBytes) [[unlikely]] {
      return Compare(page, at, whole) <= 0;
    }
    // After the key, the lead has zeros, which no byte is below.
    const bool is_prefix = (size <= shared) & (size <= key_.size());
    const bool is_below = static_cast<uint8_t>(bytes[shared]) < static_cast<uint8_t>(lead_[shared]);
    return is_prefix | ((shared < size) & is_below);
  }

  std::string_view key_;
  std::array<char, kLeadBytes> lead_{};
};

}  // namespace ridge
