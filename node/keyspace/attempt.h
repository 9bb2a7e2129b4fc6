#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "node/keyspace/key_ref.h"
#include "node/keyspace/keyspace.h"

namespace ridge {

// The only way commands read and change keys: it records their effects, and can undo them. A cold
// key looks missing and dooms the attempt, so commands need not think of it: they run to their end,
// and are undone and run again once it is loaded. One object serves many attempts in turn.
class Attempt {
 public:
  // For whoever runs the command. An attempt ends with Keep or Undo. `hint` saves hashing
  // a key again.
  void Begin(Keyspace& keyspace, int database, UnixMs wall_time, const HashedKey& hint = {},
             const LoadedPage* loaded = nullptr);
  // The command has run before. What it opens does not count as used again, and Undo lists it.
  void MarkRetry() { is_retry_ = true; }
  bool doomed() const { return !needs_.empty(); }
  // It is not doomed. Returns the size of its effects.
  size_t Keep() {
    if (!dropped_.empty()) [[unlikely]] {
      DeleteDroppedPages();
    }
    return keyspace_->open_effects_.size() - effects_start_;
  }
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

  // Deletes cached keys that have expired, until about `limit` keys and pages are gone. Returns how
  // many are.
  size_t ReclaimExpired(size_t limit);

 private:
  friend class KeyRef;

  // A long string that no key holds any more.
  struct Dropped {
    int database;
    Slot slot;
    LongString string;
  };

  KeyRef Find(const HashedKey& key, bool may_be_cold);
  // `name` outlives the result. A new page lies beyond all that its string has had.
  KeyRef OpenPage(const PageName& name, bool is_new);
  uint64_t NewGeneration() { return ++keyspace_->last_generation_; }
  void DeleteDroppedPages();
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
  bool is_retry_ = false;
  ColdNeeds needs_;
  // Their pages are deleted last, so that none has to be loaded or copied for the sake of Undo.
  std::vector<Dropped> dropped_;
};

}  // namespace ridge
