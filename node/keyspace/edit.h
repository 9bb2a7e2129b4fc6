#pragma once

// A small change to the bytes of a key or page, which the log carries in place of them all.
//
//   edit = kind:u8 at:varint amount:varint bytes:string       with `amount` in zigzag form

#include <cstdint>
#include <cstring>
#include <string_view>

#include "node/keyspace/tree_page.h"

namespace ridge {

struct Edit {
  enum class Kind : uint8_t {
    kOverwrite = 1,  // The size becomes `amount`, by adding zeros or cutting. `bytes` go at `at`.
    kSplice = 2,     // Of a TreePage: `bytes`, if any, replace `amount` entries from `at` on.
    kRecount = 3,    // Of a TreePage: the total of the child at `at` changes by `amount`.
  };
  static constexpr size_t kOverhead = 1 + 3 * kMaxVarintBytes;

  Kind kind = Kind::kOverwrite;
  size_t at = 0;
  int64_t amount = 0;
  std::string_view bytes;  // Not a part of what is edited.

  char* Put(char* out) const {
    const uint64_t zigzag = static_cast<uint64_t>(amount) << 1 ^ (amount < 0 ? UINT64_MAX : 0);
    return PutString(PutVarint(PutVarint(PutFixed(out, kind), at), zigzag), bytes);
  }
  static Edit Read(Decoder& in) {
    Edit edit{in.Fixed<Kind>(), in.Varint()};
    const uint64_t zigzag = in.Varint();
    edit.amount = static_cast<int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
    edit.bytes = in.String();
    if (edit.kind < Kind::kOverwrite || edit.kind > Kind::kRecount) in.Fail();
    return edit;
  }

  // SIZE_MAX if it does not apply to `old`.
  size_t SizeAfter(std::string_view old) const {
    const auto count = static_cast<size_t>(amount);
    if (kind == Kind::kOverwrite) return at + bytes.size() <= count ? count : SIZE_MAX;
    const TreePage page(old);
    if (kind == Kind::kRecount) return at < page.count() && !page.is_leaf() ? old.size() : SIZE_MAX;
    if (at > page.count() || count > page.count() - at) return SIZE_MAX;
    return old.size() - (page.StartOf(at + count) - page.StartOf(at)) - count * sizeof(uint16_t) +
           (bytes.empty() ? 0 : bytes.size() + sizeof(uint16_t));
  }

  // `value` has `size` bytes, and room for SizeAfter.
  void Apply(char* value, size_t size) const {
    if (kind == Kind::kSplice) return TreePage({value, size}).Splice(value, at, amount, bytes);
    if (kind == Kind::kRecount) return TreePage({value, size}).Recount(value, at, amount);
    if (static_cast<size_t>(amount) > size) std::memset(value + size, 0, amount - size);
    CopyBytes(value + at, bytes);
  }

  bool has_inverse() const { return kind != Kind::kSplice || amount <= 1; }
  // What undoes it. The result points into `old`, which an overwrite does not cut.
  Edit Inverse(std::string_view old) const {
    if (kind == Kind::kRecount) return {kind, at, -amount};
    if (kind == Kind::kSplice) {
      return {kind, at, bytes.empty() ? 0 : 1, amount == 0 ? "" : TreePage(old).Encoded(at)};
    }
    const size_t from = std::min(at, old.size());
    return {kind, from, std::ssize(old), old.substr(from, bytes.size())};
  }
};

}  // namespace ridge
