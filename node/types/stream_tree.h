#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "node/types/stream_id.h"
#include "node/types/tree.h"

namespace ridge {

// An entry's fields and values, in turn. If they are cold there are none.
class StreamFields {
 public:
  explicit StreamFields(std::string_view encoded) : in_(encoded), size_(in_.Varint()) {}

  uint64_t size() const { return size_; }
  bool done() const { return in_.empty(); }
  std::string_view Next() { return in_.String(); }

 private:
  Decoder in_;
  uint64_t size_;
};

// The ID that ends a key of a stream's tree.
StreamId StreamIdEnding(std::string_view key);

// A stream's tree has its consumer groups (see StreamGroup) and then its entries, which are so
// added at its right edge. Groups and consumers have numbers, which keep pending keys short.
//
//   'c' group:u64 name                consumer:u64 seen:i64 active:i64
//   'g' name                          group:u64 last_id entries_read:u64
//   'n' group:u64 consumer:u64        the consumer's name
//   'o' group:u64 consumer:u64 id     empty: the consumer owns this pending entry
//   'p' group:u64 id                  consumer:u64 delivered:i64 deliveries:u64
//   'x' id                            count:varint (size:varint bytes)*
//
// An ID is ms:u64 sequence:u64. The tree's meta is a State.
class StreamTree {
 public:
  static constexpr ValueType kType = ValueType::kStream;
  static constexpr char kConsumers = 'c', kGroups = 'g', kNames = 'n', kOwned = 'o', kPending = 'p',
                        kEntries = 'x';

  // What an append changes is together, and so is logged as one short stretch.
  struct State {
    StreamId last_id;
    uint64_t length = 0;
    uint64_t entries_added = 0;
    StreamId max_deleted_id;
    uint64_t last_number = 0;  // Of a group or consumer.
  };

  explicit StreamTree(const KeyRef& key)
      : tree_(key, kType), state_(Decoder(tree_.meta()).Fixed<State>()) {}

  Tree& tree() { return tree_; }
  bool exists() const { return tree_.exists(); }
  const State& state() const { return state_; }

  // Of the oldest or newest entry, or zero.
  StreamId EdgeId(Order order);
  uint64_t CountBelow(StreamId id);
  // The fields are `StreamFields(item.value())`.
  std::optional<TreeItem> Find(StreamId id);
  using Visit = absl::FunctionRef<bool(StreamId, const TreeItem&)>;
  void ForEach(StreamRange range, Order order, Visit visit);

  // No less than the size of an entry with these fields and values.
  static size_t BytesFor(std::span<const std::string_view> words);
  // `id` is above the last.
  void Append(StreamId id, std::span<const std::string_view> words);
  bool Erase(StreamId id);
  // Unlike Erase, it leaves the greatest deleted ID alone. There are that many.
  void EraseOldest(uint64_t count);
  // No entry is above `last_id`.
  void SetHistory(StreamId last_id, uint64_t entries_added, StreamId max_deleted_id);

 private:
  friend class StreamGroup;

  // The keys from `first` to `last`, which end with an ID.
  void ForEachBetween(std::string_view first, std::string_view last, Order order, Visit visit);
  uint64_t first_rank() const { return tree_.size() - std::min(tree_.size(), state_.length); }
  uint64_t NewNumber();
  void SaveState() { tree_.SetMeta(BytesOf(state_)); }

  Tree tree_;
  State state_;
};

}  // namespace ridge
