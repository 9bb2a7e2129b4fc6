#pragma once

// A page of the counted B+tree that holds a collection. The root is the value of the collection's
// key, and only the root has a head.
//
//   page  = head_size:u8 head level:u8 count:u16 [total:u64] end:u16* entry*
//   head  = paged:u8 [generation:u64 next_page:u64 blob_bytes:u64] meta
//   entry = (key_size<<2 | long_key<<1 | long_value):varint key [blob] (value | blob)
//   blob  = first_page:u48 size:u32
//
// A leaf has level 0 and no total. Above it, an entry's value is page:u48 total:u48 of a child, and
// its key is the least that the child may hold; the first entry's key means nothing. A long key has
// its first bytes in the entry, and all of them in the blob.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/coding.h"

namespace ridge {

inline constexpr size_t kU48Bytes = 6;

inline uint64_t LoadU48(const char* in) {
  return LoadFixed<uint32_t>(in) | uint64_t{LoadFixed<uint16_t>(in + 4)} << 32;
}

inline char* PutU48(char* out, uint64_t value) {
  return PutFixed(PutFixed(out, static_cast<uint32_t>(value)), static_cast<uint16_t>(value >> 32));
}

// Bytes that fill pages of their own, with consecutive numbers.
struct Blob {
  static constexpr size_t kBytes = kU48Bytes + sizeof(uint32_t);

  uint64_t first_page = 0;  // 0: there is none.
  uint32_t size = 0;

  static Blob In(const char* in) { return {LoadU48(in), LoadFixed<uint32_t>(in + kU48Bytes)}; }
};

// An entry's key or value.
struct EntryPart {
  std::string_view bytes;  // What the entry itself holds.
  Blob blob;

  bool is_long() const { return blob.first_page != 0; }
  size_t size() const { return is_long() ? blob.size : bytes.size(); }
};

struct TreeEntry {
  EntryPart key;
  EntryPart value;

  static constexpr size_t kLongKey = 2, kLongValue = 1;

  static TreeEntry In(std::string_view encoded) {
    const char* at = encoded.data();
    const size_t header = TakeHeader(at);
    TreeEntry entry{.key = {{at, header >> 2}}};
    at += header >> 2;
    if ((header & kLongKey) != 0) entry.key.blob = Blob::In(std::exchange(at, at + Blob::kBytes));
    entry.value = (header & kLongValue) != 0 ? EntryPart{.blob = Blob::In(at)}
                                             : EntryPart{{at, encoded.data() + encoded.size()}};
    return entry;
  }
  static size_t TakeHeader(const char*& at) {
    const size_t low = static_cast<uint8_t>(*at++);
    return low < 0x80 ? low : (low & 0x7f) | size_t{static_cast<uint8_t>(*at++)} << 7;
  }

  // `out` has room for both parts' bytes and kOverhead. Returns the end.
  static constexpr size_t kOverhead = 2 + 2 * Blob::kBytes;
  char* Put(char* out) const;
};

// What a collection that has pages knows of them.
struct Paging {
  uint64_t generation = 0;  // 0: it has never had one.
  uint64_t next_page = 1;   // Numbers are never given out twice.
  uint64_t blob_bytes = 0;
};

struct TreeHead {
  static constexpr size_t kPagingAt = 2;  // In the page.

  Paging paging;
  std::string_view meta;  // The collection's type says what it means.

  std::string Encode() const;
};

// A view of a well-formed page.
class TreePage {
 public:
  static constexpr std::string_view kEmpty{"\0\0\0\0", 4};
  static constexpr size_t kChildBytes = 2 * kU48Bytes;

  explicit TreePage(std::string_view bytes)
      : bytes_(bytes),
        body_(bytes.data() + 1 + static_cast<uint8_t>(bytes[0])),
        count_(LoadFixed<uint16_t>(body_ + 1)),
        ends_(body_ + 3 + (is_leaf() ? 0 : sizeof(uint64_t))),
        entries_(ends_ + count_ * sizeof(uint16_t)) {}

  // Looks at the header alone.
  static bool HasSoundHeader(std::string_view bytes);
  // Looks at every entry too.
  static bool IsSound(std::string_view bytes);
  // A page with no head.
  static std::string Build(int level, std::span<const std::string_view> entries);

  TreeHead head() const {
    if (bytes_[0] == 0) return {};
    const char* at = bytes_.data() + TreeHead::kPagingAt;
    if (bytes_[1] == 0) return {.meta = {at, body_}};
    return {LoadFixed<Paging>(at), {at + sizeof(Paging), body_}};
  }
  std::string_view body() const { return {body_, bytes_.data() + bytes_.size()}; }
  std::string WithHead(const TreeHead& head) const { return head.Encode().append(body()); }

  int level() const { return static_cast<uint8_t>(*body_); }
  bool is_leaf() const { return *body_ == 0; }
  size_t count() const { return count_; }
  // Of the entries in the leaves below, or in this one.
  uint64_t total() const { return is_leaf() ? count_ : LoadFixed<uint64_t>(body_ + 3); }

  // Where the entry at `at`, which may be count(), starts.
  const char* StartOf(size_t at) const { return entries_ + (at == 0 ? 0 : EndOf(at - 1)); }
  std::string_view Encoded(size_t at) const { return {StartOf(at), entries_ + EndOf(at)}; }
  TreeEntry EntryAt(size_t at) const { return TreeEntry::In(Encoded(at)); }
  uint64_t ChildAt(size_t at) const { return LoadU48(entries_ + EndOf(at) - kChildBytes); }
  uint64_t TotalAt(size_t at) const { return LoadU48(entries_ + EndOf(at) - kU48Bytes); }
  // Of the entries before `at`.
  uint64_t TotalBefore(size_t at) const;
  struct Child {
    size_t at;
    uint64_t first_rank;
  };
  // The last, if `rank` is the total.
  Child ChildWith(uint64_t rank) const;

  // These change the page, which is at `page` and has room.
  void Splice(char* page, size_t at, size_t erased, std::string_view entry) const;
  void Recount(char* page, size_t at, int64_t change) const;

 private:
  size_t EndOf(size_t at) const { return LoadFixed<uint16_t>(ends_ + at * sizeof(uint16_t)); }

  std::string_view bytes_;
  const char* body_;
  size_t count_;
  const char* ends_;
  const char* entries_;
};

}  // namespace ridge
