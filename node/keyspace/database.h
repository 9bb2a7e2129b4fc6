#pragma once

#include <absl/container/btree_set.h>

#include <memory>
#include <utility>
#include <vector>

#include "node/keyspace/cut.h"
#include "node/keyspace/effect.h"
#include "node/keyspace/record_table.h"
#include "node/keyspace/uncut_keys.h"

namespace ridge {

// The hot tier of one database of one shard: a write-back cache of its rows in the store, with the
// counts and indexes that go with them. Not thread-safe, though a cut reads frozen records.
class Database {
 public:
  // Over a store with these counts by slot, or none.
  Database(SlotRange slots, std::vector<KeyCount> stored_counts);
  // Emptied by the entry at `index`, whatever the store holds.
  static std::shared_ptr<Database> Flushed(SlotRange slots, LogIndex index);

  const RecordTable& table() const { return table_; }
  KeyCount total() const { return total_; }
  size_t dirty_bytes() const { return dirty_bytes_; }
  // A key that is not in the table does not exist.
  bool complete() const { return complete_; }
  // The store may hold keys of this database.
  bool stored() const { return stored_; }
  LogIndex flushed_at() const { return flushed_at_; }

  // `cell` is the key's, or null. Returns the record that now holds `after`.
  const Record* Write(const HashedKey& key, Cell* cell, Presence before, const Value& after,
                      LogIndex index);

  // Caches what the store holds for a key, unless the table knows better.
  void Install(const HashedKey& key, const Value& value);
  // Drops the record of a key that Install found missing, unless it was written since.
  void ForgetMissing(const HashedKey& key);

  // The cached record whose deadline comes first, or null.
  const Record* FirstToExpire() const;
  KeyPage ListUncut(const KeyPosition& from, size_t count);

  bool NeedsCut() const { return dirty_bytes_ > 0 || must_wipe_store_; }
  // One freeze at a time. Thaw follows once the store holds it.
  FrozenDatabase Freeze();
  void Thaw();

 private:
  Cell* Replace(const HashedKey& key, Cell* cell, const Value& after, LogIndex index);
  void Reindex(std::string_view key, Presence before, Presence after);

  SlotRange slots_;
  RecordTable table_;
  std::vector<KeyCount> counts_;
  KeyCount total_;
  absl::btree_set<std::pair<UnixMs, const Record*>> by_deadline_;
  std::unique_ptr<UncutKeys> uncut_keys_;  // Built by the first scan after a cut.

  bool complete_;
  bool stored_;
  bool must_wipe_store_ = false;
  LogIndex flushed_at_ = 0;

  size_t dirty_bytes_ = 0;
  std::vector<DeadlineEntry> outdated_deadlines_;
  std::vector<Record::Owned> replaced_while_frozen_;
};

}  // namespace ridge
