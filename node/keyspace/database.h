#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "node/keyspace/cold_deadlines.h"
#include "node/keyspace/cut.h"
#include "node/keyspace/effect.h"
#include "node/keyspace/pins.h"
#include "node/keyspace/record_cache.h"
#include "node/keyspace/uncut_keys.h"

namespace ridge {

// The memory of a hot tier. All but the first are parts of the first.
struct CacheUsage {
  size_t held = 0;
  size_t dirty = 0;  // The next cut makes it clean, or frees it.
  size_t frozen = 0;
  size_t clean = 0;
  size_t garbage = 0;

  CacheUsage& operator+=(const CacheUsage& other) {
    held += other.held;
    dirty += other.dirty;
    frozen += other.frozen;
    clean += other.clean;
    garbage += other.garbage;
    return *this;
  }
};

// The hot tier of one database of one shard: a write-back cache of its rows in the store, with the
// counts and indexes that go with them. Not thread-safe, though a cut reads frozen records.
class Database {
 public:
  // Over a store with these counts by slot, or none.
  Database(SlotRange slots, std::vector<KeyCount> stored_counts);
  // Emptied by the entry at `index`, whatever the store holds.
  static std::shared_ptr<Database> Flushed(SlotRange slots, LogIndex index);

  const RecordTable& table() const { return records_.table(); }
  KeyCount total() const { return total_; }
  // The slot of the key that comes after `keys` others.
  Slot SlotAfter(int64_t keys) const;
  CacheUsage usage() const;
  // A key or page that is not in the table does not exist.
  bool complete() const { return complete_; }
  // The store may hold keys of this database.
  bool stored() const { return stored_; }
  LogIndex flushed_at() const { return flushed_at_; }

  // `cell` is the key's, or null. Returns the record that now holds `after`.
  const Record* Write(const HashedKey& key, Cell* cell, Presence before, const Value& after,
                      LogIndex index);
  // `cell` holds a value, which `edit` gives `size` bytes.
  const Record* Change(const HashedKey& key, Cell* cell, const Edit& edit, size_t size,
                       LogIndex index);
  // Nothing refers to these pages any more. Their rows go with the next cut, and their records as
  // any others that are not used.
  void DropPages(Slot slot, PageRun pages);
  // Caches what the store holds for a key, unless the table knows better.
  void Install(const HashedKey& key, const Value& value);

  // A cached record that has expired by `now`, the earliest, or null.
  const Record* FindExpired(UnixMs now) const;
  ColdDeadlines& cold_deadlines() { return cold_deadlines_; }
  KeyPage ListUncut(const KeyPosition& from, size_t count);

  enum class SweepMode : uint8_t {
    kCompact,  // Drops only garbage.
    kEvict,    // Also drops the clean records that have not been used again since they came.
    kAge,      // As kEvict, and takes the others a step toward that.
  };
  struct Swept {
    size_t bytes = 0;
    size_t evicted = 0;
    size_t kept_clean = 0;
  };
  size_t sweepable_chunks() { return records_.arena().loose_chunks(); }
  // Frees the oldest of those. No attempt is under way.
  Swept Sweep(SweepMode mode, const PinCounts& pins);

  bool NeedsCut() const { return dirty_bytes_ > 0 || has_deletions(); }
  // The next cut deletes rows.
  bool has_deletions() const { return has_deletions_ || must_wipe_store_; }
  // One freeze at a time. Thaw follows once the store holds it.
  FrozenDatabase Freeze();
  void Thaw(const PinCounts& pins, const DroppedPages& dropped);

 private:
  void Recount(std::string_view key, Presence before, Presence after);

  SlotRange slots_;
  RecordCache records_;
  std::vector<KeyCount> counts_;
  KeyCount total_;
  ColdDeadlines cold_deadlines_;
  std::unique_ptr<UncutKeys> uncut_keys_;  // Built by the first scan after a cut.

  bool complete_;
  bool stored_;
  bool must_wipe_store_ = false;
  bool has_deletions_ = false;
  LogIndex flushed_at_ = 0;

  size_t dirty_bytes_ = 0;
  size_t frozen_bytes_ = 0;  // As of the freeze.
  std::vector<DeadlineEntry> outdated_deadlines_;
  DroppedPages dropped_;
  size_t outdated_bytes_ = 0;
};

}  // namespace ridge
