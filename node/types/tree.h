#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <string_view>

#include "node/keyspace/attempt.h"

namespace ridge {

class Tree;

// The entries from rank `first` up to, but not including, `end`.
struct Ranks {
  uint64_t first = 0;
  uint64_t end = 0;

  uint64_t size() const { return end > first ? end - first : 0; }
};

enum class Order : uint8_t { kRising, kFalling };

// One entry, as long as its tree does not change. A key or value that is long is valid only until
// the tree gives out another; if it is cold, the key is cut short and the value empty.
class TreeItem {
 public:
  TreeItem(Tree& tree, const TreePage& page, size_t at) : tree_(tree), entry_(page.EntryAt(at)) {}

  std::string_view key() const;
  std::string_view value() const;
  size_t value_size() const { return entry_.value.size(); }
  // Reads a long value only if the sizes are equal.
  bool HasValue(std::string_view bytes) const {
    return value_size() == bytes.size() && value() == bytes;
  }

 private:
  Tree& tree_;
  TreeEntry entry_;
};

// The container behind every collection: a counted B+tree of byte strings, found by key or by rank
// in O(log n). Keys are unique and in byte order, or else all empty. A type with several indexes
// gives each a first byte of its own, and so a stretch of ranks.
//
// A cold page dooms the attempt. The tree then looks as if entries were missing, and ignores
// writes, so a caller never loops until a write shows, and parses what it reads without trusting
// its size. It should go on looking up what it will need, which is then loaded together.
//
// The key exists from the first write until the last entry goes; only a stream outlives that. What
// is written must not point into the same tree, and a key has one Tree at a time that writes.
class Tree {
 public:
  // Beyond these sizes a page is split, and a key or value gets pages of its own.
  static constexpr size_t kLeafBytes = 2048, kInnerBytes = 4096;
  static constexpr size_t kShortKeyBytes = 512, kShortValueBytes = 1024;

  // `key` holds `type`, or is missing.
  Tree(const KeyRef& key, ValueType type) : key_(key), type_(type) {}

  KeyRef& key() { return key_; }
  bool exists() const { return key_.exists(); }
  bool doomed() const { return key_.attempt().doomed(); }
  uint64_t size() const { return root().total(); }
  bool is_one_page() const { return root().is_leaf(); }

  // Up to 128 bytes in the key's record, for the type's own use.
  std::string_view meta() const { return root().head().meta; }
  void SetMeta(std::string_view meta);
  // Also sets the deadline of the key's record. It exists.
  void SetMeta(std::string_view meta, UnixMs deadline);

  std::optional<TreeItem> Find(std::string_view key);
  // How many keys are less than `key`.
  uint64_t RankOf(std::string_view key);
  // Stops when `visit`, which does not write to this tree, returns false.
  using Visit = absl::FunctionRef<bool(const TreeItem&)>;
  void ForEach(Ranks ranks, Order order, Visit visit);

  // Each returns whether the number of entries has changed.
  bool Put(std::string_view key, std::string_view value = {});
  bool Erase(std::string_view key);
  // Reads only the leaves at its two ends, unless long keys or values have to be found.
  void Erase(Ranks ranks);

  // One step of a scan through `within`: at least `count` entries, unless it ends. Cursor 0 is its
  // start and its end. An entry that is there throughout is in some step, whatever happens between
  // them, and any number is a valid cursor.
  struct ScanStep {
    Ranks ranks;
    uint64_t next = 0;
  };
  ScanStep Scan(uint64_t cursor, uint64_t count, Ranks within);

  // From the root and one way down.
  uint64_t EstimateBytes();
  // Replaces `target`, which is another key, with a copy that has the same deadlines.
  void CopyTo(KeyRef& target);

 private:
  friend class TreeCursor;
  friend class TreeItem;
  class Walk;

  TreePage root() const { return PageOf(key_); }
  static TreePage PageOf(const KeyRef& ref) {
    return TreePage(ref.exists() ? ref.value().bytes : TreePage::kEmpty);
  }
  PageName NameOf(uint64_t page);
  // A page that is cold looks empty.
  TreePage Read(uint64_t page);

  std::string_view Whole(const EntryPart& part, std::string& scratch) {
    return part.is_long() ? ReadBlob(part, scratch) : part.bytes;
  }
  std::string_view ReadBlob(const EntryPart& part, std::string& scratch);
  // Returns whether all of it is there.
  bool CopyBlob(Blob blob, std::string& out);
  EntryPart StoreKey(std::string_view key);
  EntryPart StoreValue(std::string_view value);
  Blob WriteBlob(std::string_view bytes);
  void DropBlob(Blob blob);

  // Returns the number of the first.
  uint64_t NewPages(uint64_t count, int64_t blob_bytes = 0);
  void WritePage(uint64_t page, ValueType type, std::string_view bytes);
  void DropPage(uint64_t page) { key_.DeletePages({generation(), page, page + 1}); }
  // With all that hangs from them.
  void DropEntries(const TreePage& page, size_t first, size_t count);
  void ChangeRoot(const Edit& edit);
  void SetRoot(const TreeHead& head, const TreePage& body);
  uint64_t generation() const { return root().head().paging.generation; }

  KeyRef key_;
  ValueType type_;
  std::optional<Slot> slot_;
  std::string long_key_;
  std::string long_value_;
};

inline std::string_view TreeItem::key() const { return tree_.Whole(entry_.key, tree_.long_key_); }
inline std::string_view TreeItem::value() const {
  return tree_.Whole(entry_.value, tree_.long_value_);
}

}  // namespace ridge
