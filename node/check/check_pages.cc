#include "node/check/check_pages.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/hash.h"
#include "node/check/check_fields.h"
#include "node/check/check_scores.h"
#include "node/check/check_stream.h"
#include "node/store/rows.h"

namespace ridge {
namespace {

// Gives the Hash of its pieces, joined.
class PiecewiseHash {
 public:
  PiecewiseHash() { XXH3_64bits_reset(&state_); }

  void Add(std::string_view piece) { XXH3_64bits_update(&state_, piece.data(), piece.size()); }
  uint64_t Result() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

// Null for a type whose tree is its only index.
std::unique_ptr<IndexCheck> IndexCheckFor(ValueType type) {
  if (type == ValueType::kHash) return std::make_unique<FieldDeadlineCheck>();
  if (type == ValueType::kSortedSet) return std::make_unique<ScoreCheck>();
  if (type == ValueType::kStream) return std::make_unique<StreamCheck>();
  return nullptr;
}

// The functions that return bool give false after a fault or a failed read.
class PageWalk {
 public:
  PageWalk(Store& store, Slot slot, int database, const Value& value)
      : store_(store), slot_(slot), database_(database), value_(value) {}

  absl::StatusOr<std::string> Run() {
    value_.type == ValueType::kLongString ? CheckString() : CheckTree();
    RIDGE_RETURN_IF_ERROR(status_);
    return fault_.empty() && indexes_ ? indexes_->Fault(value_) : fault_;
  }

 private:
  // A key of the tree that outlasts its page.
  struct KeptKey {
    std::string bytes;
    Blob blob;
    bool is_separator = false;
  };

  template <typename... Values>
  bool Expect(bool holds, fmt::format_string<Values...> otherwise, Values&&... values) {
    if (!holds && fault_.empty()) fault_ = fmt::format(otherwise, std::forward<Values>(values)...);
    return holds;
  }

  template <typename Visit>
  bool ForEachRow(uint64_t generation, Visit visit) {
    const auto cursor = store_.Read(rows::PageKey(slot_, database_, generation + 1, 0));
    for (cursor->Seek(rows::PageKey(slot_, database_, generation, 0)); cursor->valid();
         cursor->Next()) {
      const std::optional<rows::PageParts> page = rows::ReadPageParts(cursor->key());
      if (page && !visit(page->number, cursor->value())) return false;
    }
    status_.Update(cursor->status());
    return status_.ok();
  }

  bool CheckString() {
    const LongString string = LongString::In(value_.bytes);
    return ForEachRow(string.generation, [&](uint64_t number, std::string_view row) {
      const Value page = rows::ReadValue(row).value_or(Value());
      const uint64_t end = number * kPageBytes + page.bytes.size();
      return HasType(page, number, ValueType::kString) &&
             Expect(end <= string.size, "has {} bytes, but its pages reach to byte {}", string.size,
                    end);
    });
  }

  bool CheckTree() {
    if (!Expect(TreePage::IsSound(value_.bytes), "has a malformed root")) return false;
    const TreePage root(value_.bytes);
    paging_ = root.head().paging;
    const auto add_row = [this](uint64_t number, std::string_view) {
      ++unreached_;
      balance_ += Hash(BytesOf(number), 0);
      return true;
    };
    if (paging_.generation != 0 && !ForEachRow(paging_.generation, add_row)) return false;
    return Expect(root.count() > 0 || value_.type == ValueType::kStream, "is empty") &&
           CheckEntries(root) &&
           Expect(blob_bytes_ == paging_.blob_bytes, "has {} bytes in blobs, but counts {}",
                  blob_bytes_, paging_.blob_bytes) &&
           Expect(unreached_ == 0, "has pages that nothing leads to: {}", unreached_) &&
           Expect(balance_ == 0, "uses a page twice");
  }

  bool CheckEntries(const TreePage& page) {
    const auto hash = [this](const EntryPart& part, size_t skipped) {
      return HashRest(part, skipped);
    };
    for (size_t at = 0; at < page.count(); ++at) {
      const TreeEntry entry = page.EntryAt(at);
      if (!CheckBlob(entry.key) || !CheckBlob(entry.value)) return false;
      if ((page.is_leaf() || at > 0) && !CheckOrder(entry.key, !page.is_leaf())) return false;
      if (!page.is_leaf() && !CheckChild(page, at)) return false;
      if (page.is_leaf() && indexes_) indexes_->Add(entry, hash);
    }
    return true;
  }

  bool CheckChild(const TreePage& parent, size_t at) {
    const uint64_t number = parent.ChildAt(at);
    std::string bytes;
    if (!Reach(number, value_.type, bytes)) return false;
    const bool sound = TreePage::IsSound(bytes) && bytes[0] == 0 && TreePage(bytes).count() > 0;
    if (!Expect(sound, "has a malformed page {}", number)) return false;
    const TreePage child(bytes);
    return Expect(child.level() + 1 == parent.level(), "has page {} at the wrong level", number) &&
           Expect(child.total() == parent.TotalAt(at),
                  "has {} entries under page {}, but counts {}", child.total(), number,
                  parent.TotalAt(at)) &&
           CheckEntries(child);
  }

  bool CheckBlob(const EntryPart& part) {
    blob_bytes_ += part.blob.size;
    std::string bytes;
    for (uint64_t at = 0; at < PagesFor(part.blob.size); ++at) {
      const uint64_t number = part.blob.first_page + at;
      if (!Reach(number, ValueType::kString, bytes)) return false;
      const bool fits = bytes.size() == std::min(kPageBytes, part.blob.size - at * kPageBytes) &&
                        (at > 0 || bytes.starts_with(part.bytes));
      if (!Expect(fits, "has a page {} that does not match its blob", number)) return false;
    }
    return true;
  }

  // Keys and separators come in the order of a walk. A key may equal the separator before it.
  bool CheckOrder(const EntryPart& key, bool is_separator) {
    if (value_.type == ValueType::kList) return Expect(key.size() == 0, "is a list with keys");
    const bool follows =
        !last_ || Compare({last_->bytes, last_->blob}, key) < (last_->is_separator ? 1 : 0);
    last_ = KeptKey{std::string(key.bytes), key.blob, is_separator};
    return Expect(follows, "has entries out of order");
  }

  // A page at a time, since a key may be very long.
  int Compare(const EntryPart& a, const EntryPart& b) {
    const auto piece = [this](const EntryPart& key, uint64_t at) {
      std::string bytes(key.is_long() || at > 0 ? "" : key.bytes);
      if (at < PagesFor(key.blob.size)) Read(key.blob.first_page + at, ValueType::kString, bytes);
      return bytes;
    };
    if (!a.is_long() && !b.is_long()) return a.bytes.compare(b.bytes);
    for (uint64_t at = 0;; ++at) {
      const std::string of_a = piece(a, at);
      const int order = of_a.compare(piece(b, at));
      if (order != 0 || of_a.empty()) return order;
    }
  }

  // The same bytes have the same hash, whether they are in a blob or not.
  uint64_t HashRest(const EntryPart& part, size_t skipped) {
    const auto rest = [&skipped](std::string_view bytes) {
      return bytes.substr(std::min(std::exchange(skipped, 0), bytes.size()));
    };
    if (!part.is_long()) return Hash(rest(part.bytes));
    PiecewiseHash hash;
    std::string bytes;
    for (uint64_t at = 0; at < PagesFor(part.blob.size); ++at) {
      if (Read(part.blob.first_page + at, ValueType::kString, bytes)) hash.Add(rest(bytes));
    }
    return hash.Result();
  }

  // It stops at as many pages as there are, so that shared ones cannot make the walk endless.
  bool Reach(uint64_t number, ValueType type, std::string& bytes) {
    balance_ -= Hash(BytesOf(number), 0);
    return Expect(number > 0 && number < paging_.next_page,
                  "uses page {}, which it has not given out", number) &&
           Read(number, type, bytes) && Expect(unreached_-- > 0, "uses a page twice");
  }

  bool Read(uint64_t number, ValueType type, std::string& bytes) {
    const std::string key = rows::PageKey(slot_, database_, paging_.generation, number);
    const std::string_view wanted = key;
    bool found = false, usable = false;
    status_.Update(store_.Get({&wanted, 1}, [&](size_t, std::string_view row) {
      const Value page = rows::ReadValue(row).value_or(Value());
      found = true;
      usable = HasType(page, number, type);
      bytes = page.bytes;
    }));
    return Expect(found, "lacks page {}", number) && usable;
  }

  bool HasType(const Value& page, uint64_t number, ValueType type) {
    return Expect(page.type == type && page.deadline == kNoDeadline,
                  "has a page {} of the wrong type", number);
  }

  Store& store_;
  const Slot slot_;
  const int database_;
  const Value& value_;
  absl::Status status_;
  std::string fault_;

  Paging paging_;
  uint64_t unreached_ = 0;
  // Hashes of the numbers of its rows are added, and those of the pages it uses subtracted.
  uint64_t balance_ = 0;
  uint64_t blob_bytes_ = 0;
  std::optional<KeptKey> last_;
  const std::unique_ptr<IndexCheck> indexes_ = IndexCheckFor(value_.type);
};

}  // namespace

absl::StatusOr<std::string> FindFaultInPages(Store& store, Slot slot, int database,
                                             const Value& value) {
  return PageWalk(store, slot, database, value).Run();
}

}  // namespace ridge
