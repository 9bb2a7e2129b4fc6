#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/keyspace/keyspace.h"

namespace ridge {

class Attempt;

// A key opened by a command. An expired key has been deleted by then, and so is missing. Writing a
// key invalidates views of its bytes, and any other KeyRef to the same key.
class KeyRef {
 public:
  bool exists() const { return value_.exists(); }
  ValueType type() const { return value_.type; }
  // Missing, or of this type.
  bool Holds(ValueType type) const { return !exists() || value_.type == type; }
  std::string_view bytes() const { return value_.bytes; }
  // kNoDeadline if it has none or is missing.
  UnixMs deadline() const { return value_.deadline; }

  // Makes the key a string. `bytes` are not a part of its present value.
  void SetString(std::string_view bytes, UnixMs deadline) {
    Write({ValueType::kString, deadline, bytes});
  }
  // The key exists. kNoDeadline removes its deadline.
  void SetDeadline(UnixMs deadline) { Write({value_.type, deadline, value_.bytes}); }
  void Delete() {
    if (exists()) Write({});
  }

 private:
  friend class Attempt;
  KeyRef(Attempt& attempt, const HashedKey& key) : attempt_(attempt), key_(key) {}
  void Write(const Value& after);

  Attempt& attempt_;
  HashedKey key_;
  Value value_;
  Cell* cell_ = nullptr;
  uint64_t writes_at_open_ = 0;  // `cell_` holds while nothing has been written since.
};

// What an attempt found cold.
struct ColdNeeds {
  struct Key {
    int database;
    std::string name;
  };
  std::vector<Key> keys;
  std::optional<PageRequest> page;

  bool empty() const { return keys.empty() && !page; }
};

// A page that the store gave for an earlier attempt at the same command.
struct LoadedPage {
  PageRequest request;
  uint64_t thaws = 0;  // The keyspace's, before the store was read.
  KeyPage page;
};

// The only way commands read and change keys: it records their effects, and can undo them. A cold
// key looks missing and dooms the attempt, so commands need not think of it: they run to their end,
// and are undone and run again once it is loaded. One object serves many attempts in turn.
class Attempt {
 public:
  // For whoever runs the command. An attempt ends with Undo or the next Begin. `hint` saves hashing
  // a key again.
  void Begin(Keyspace& keyspace, int database, UnixMs wall_time, const HashedKey& hint = {},
             const LoadedPage* loaded = nullptr);
  bool doomed() const { return !needs_.empty(); }
  // Takes back every effect, and says what was cold.
  ColdNeeds Undo();
  // The reply must wait until the keyspace's newest entry commits.
  bool must_wait() const { return must_wait_; }

  // For commands.
  UnixMs now() const { return keyspace_->clock_; }
  SlotRange slots() const { return keyspace_->slots(); }
  // `key` outlives the result.
  KeyRef Open(std::string_view key);
  KeyCount Count();
  void FlushDatabase() { Flush(database_number_); }
  void FlushAll();

  struct ScanResult {
    std::vector<KeyPage::Key> keys;
    std::optional<ScanCursor> next;  // None at the end of the shard.
  };
  // About `count` keys from `cursor` on.
  ScanResult Scan(ScanCursor cursor, size_t count);

  // Deletes up to `limit` cached keys that have expired, and returns how many.
  size_t ReclaimExpired(size_t limit);

 private:
  friend class KeyRef;

  LogIndex open_index() const { return keyspace_->executed_ + 1; }
  bool MaybeUncommitted(const Cell& cell) const;
  void Flush(int number);

  Keyspace* keyspace_ = nullptr;
  Database* database_ = nullptr;
  int database_number_ = 0;
  HashedKey hint_;
  const LoadedPage* loaded_ = nullptr;

  size_t effects_start_ = 0;
  Buffer old_values_;  // The type and bytes that each of this attempt's writes replaced.
  uint64_t writes_ = 0;
  bool must_wait_ = false;
  ColdNeeds needs_;
};

}  // namespace ridge
