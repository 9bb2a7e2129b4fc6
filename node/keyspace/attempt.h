#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "node/keyspace/key_ref.h"
#include "node/keyspace/keyspace.h"
#include "node/keyspace/tree_way.h"

namespace ridge {

// The only way commands read and change keys: it records their effects, and can undo them. A cold
// key looks missing and dooms the attempt, so commands need not think of it: they run to their end,
// and are undone and run again once it is loaded. One object serves many attempts in turn.
class Attempt {
 public:
  // For whoever runs the command. An attempt ends with Keep or Undo. `database` is a client's
  // number. `hint` saves hashing a key again.
  void Begin(Keyspace& keyspace, int database, UnixMs wall_time, const HashedKey& hint = {},
             const LoadedPage* loaded = nullptr);
  // The command has run before. What it opens does not count as used again, and Undo lists it.
  void MarkRetry() { is_retry_ = true; }
  // They outlive the attempt.
  void set_ways(std::span<const TreeWay> ways) { ways_ = ways; }
  // For the commands whose writes their size does not bound. Past about this they are doomed.
  void set_max_effect_bytes(size_t bytes) { max_effect_bytes_ = bytes; }
  size_t max_effect_bytes() const { return max_effect_bytes_; }
  bool doomed() const { return doomed_; }
  // Its effects have passed their limit, and nothing is cold.
  bool too_large() const { return doomed_ && needs_.empty(); }
  // It is not doomed. Returns the size of its effects.
  size_t Keep() {
    if (!dropped_.empty()) [[unlikely]] {
      DeleteDroppedPages();
    }
    return effect_bytes();
  }
  size_t effect_bytes() const { return keyspace_->open_effects_.size() - effects_start_; }
  // Of the keys and pages that it has made.
  size_t added_bytes() const { return added_bytes_; }
  // Takes back every effect, and says what was cold. It may then go on, and be kept.
  ColdNeeds Undo();
  // The reply must wait until the keyspace's newest entry commits.
  bool must_wait() const { return must_wait_; }

  // For commands.
  UnixMs now() const { return keyspace_->clock_; }
  SlotRange slots() const { return keyspace_->slots(); }
  // `key` outlives the result.
  KeyRef Open(std::string_view key);
  KeyRef OpenIn(int database, std::string_view key);
  // Whether `database` is the one that Open looks in.
  bool IsSelected(int database) const {
    return keyspace_->DatabaseFor(database) == database_number_;
  }
  KeyCount Count();
  void FlushDatabase() { Flush(database_number_); }
  void FlushAll();
  DatabaseOrder order() const { return keyspace_->order_; }
  void Reorder(const DatabaseOrder& order);
  // Of the key that comes after `keys` others.
  Slot SlotAfter(int64_t keys) const { return database_->SlotAfter(keys); }

  struct ScanResult {
    std::vector<KeyPage::Key> keys;
    std::optional<ScanCursor> next;  // None at the end of the shard.
  };
  // About `count` keys from `cursor` on.
  ScanResult Scan(ScanCursor cursor, size_t count);

  // Deletes up to `limit` cached keys that have expired, and returns how many. It stops at a hash
  // whose fields may have, which FindExpired then gives.
  size_t ReclaimExpired(size_t limit);
  std::optional<KeyRef> FindExpired();

  // For the data types.
  const TreeWay* WayTo(std::string_view key) const {
    for (const TreeWay& way : ways_) {
      if (way.key() == key.substr(0, TreeWay::kKeyBytes)) return &way;
    }
    return nullptr;
  }
  uint64_t NewGeneration() { return ++keyspace_->last_generation_; }
  // Whether this much may be written. If not, it is doomed.
  bool MayWrite(size_t bytes) {
    doomed_ |= effect_bytes() + other_cost_ + bytes > max_effect_bytes_;
    return !doomed_;
  }

 private:
  friend class KeyRef;

  struct Dropped {
    int database;
    Slot slot;
    PageRun pages;
  };

  KeyRef Find(Database& database, int number, const HashedKey& key, KeyRef::IfAbsent if_absent);
  KeyRef FindLive(Database& database, int number, const HashedKey& key);
  bool IsOfNewGeneration(const HashedKey& key) const;
  void NoteOpened(const HashedKey& key, const Cell* cell);
  void NoteCold(int database, const HashedKey& key);
  void Drop(int database, Slot slot, PageRun pages);
  void DeleteDroppedPages();
  void UndoOne(const Effect& effect, const Value& old, const Edit* inverse);
  LogIndex open_index() const { return keyspace_->executed_ + 1; }
  bool MaybeUncommitted(const Cell& cell) const;
  void Flush(int number);

  Keyspace* keyspace_ = nullptr;
  Database* database_ = nullptr;
  int database_number_ = 0;
  HashedKey hint_;
  std::span<const TreeWay> ways_;
  const LoadedPage* loaded_ = nullptr;

  size_t effects_start_ = 0;
  size_t max_effect_bytes_ = SIZE_MAX;
  Buffer undo_;  // For each write or edit: its inverse, or else the type and bytes it replaced.
  // Stands for the memory that it takes besides: records made or dirtied, and pages to be deleted.
  size_t other_cost_ = 0;
  size_t added_bytes_ = 0;
  uint64_t inserts_ = 0;
  uint64_t generation_at_begin_ = 0;
  bool doomed_ = false;
  bool must_wait_ = false;
  bool is_retry_ = false;
  ColdNeeds needs_;
  // A command may come by one page many times.
  absl::flat_hash_set<uint64_t> opened_pages_;
  absl::flat_hash_set<uint64_t> cold_pages_;
  // They are deleted last, so that none has to be loaded or copied for the sake of Undo.
  std::vector<Dropped> dropped_;
};

}  // namespace ridge
