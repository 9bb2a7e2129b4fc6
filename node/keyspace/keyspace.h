#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "node/keyspace/cold_needs.h"
#include "node/keyspace/database.h"
#include "node/keyspace/kept_replies.h"
#include "node/keyspace/scan_handles.h"

namespace ridge {

// The keys of one copy, as of the last entry that it executed or applied. On a primary, Attempts
// change it and their effects gather in the open entry; elsewhere it applies committed entries.
// Does no I/O. Not thread-safe.
class Keyspace {
 public:
  // `stored` is what the store holds; the default is an empty store.
  explicit Keyspace(SlotRange slots, StoredState stored = {});

  SlotRange slots() const { return slots_; }
  // The shard's time, which never runs backwards.
  UnixMs clock() const { return clock_; }
  // Clients' numbers for databases are not those that the other functions here take.
  int DatabaseFor(int clients_number) const { return order_.numbers[clients_number]; }
  const RecordTable& TableFor(int clients_number) {
    return database(DatabaseFor(clients_number)).table();
  }
  KeyCount Count(int database) const;
  CacheUsage usage() const;
  bool HasDeletions() const;
  bool HasExpired(int database, UnixMs now) const;

  Database& database(int number) {
    if (!databases_[number]) [[unlikely]] {
      databases_[number] = std::make_shared<Database>(slots_, std::vector<KeyCount>());
    }
    return *databases_[number];
  }

  // Null if it has not been used.
  Database* FindDatabase(int number) { return databases_[number].get(); }

  // Taken before the store is read, and given to Install with the keys that were read. If they may
  // be out of date they are left out, and are found cold again. Keys that were pinned all the while
  // cannot be: had one been written, its record would still hide the older row. Returns their size.
  StoreView view() const { return view_; }
  size_t Install(StoreView view, bool pinned, const std::vector<StoredKey>& keys);
  PinCounts& pins() { return pins_; }

  const KeptReplies& kept() const { return kept_; }
  // Follows the attempt that made `reply`, and adds it to the open entry.
  void KeepReply(uint64_t router, uint64_t id, std::string_view reply) {
    kept_.Keep(router, id, reply, clock_, open_effects_);
  }
  // Drops the router's replies below `floor`. The backups hear of that with its next reply, or, if
  // it comes to much and this copy `may_log`, through the open entry.
  void Confirm(uint64_t router, uint64_t floor, bool may_log) {
    if (kept_.Confirm(router, floor) && may_log) kept_.LogFloor(router, open_effects_);
  }

  // The open entry.
  size_t open_bytes() const { return open_effects_.size(); }
  // The entry that holds the latest effect: the open one, unless it is empty.
  LogIndex newest() const { return executed_ + (open_effects_.empty() ? 0 : 1); }
  // Closes the open entry, which the caller logs as the next index, and returns its effects.
  std::string Seal();
  void Committed(LogIndex through) { committed_ = through; }

  // Adds what `effects` edit to `needs`: as opened, and among the keys if it is cold.
  void FindColdBases(std::string_view effects, ColdNeeds& needs) const;
  bool HasColdBases(std::string_view effects) const;
  // Applies the next entry, which has no cold bases. The open one is empty.
  void Apply(LogIndex index, UnixMs time, std::string_view effects);

  // Freezes what the store lacks, as of the last entry, which is at `position`. The open entry is
  // empty, and the last cut has thawed.
  Cut Freeze(LogPosition position);
  // The store holds `cut`.
  void Thaw(const Cut& cut);

  // Flushed databases, for the caller to destroy where that delays nobody.
  std::vector<std::shared_ptr<Database>> TakeGarbage() { return std::exchange(garbage_, {}); }

 private:
  friend class Attempt;
  friend class KeyRef;

  void Flush(int number, LogIndex index);
  void Reorder(std::string_view order, LogIndex index);
  void ApplyToKeys(const Effect& effect, const HashedKey& key, LogIndex index);
  bool IsCold(int number, const HashedKey& key) const;

  SlotRange slots_;
  std::array<std::shared_ptr<Database>, kDatabases> databases_;  // Null until used.
  std::vector<std::shared_ptr<Database>> garbage_;
  ScanHandles scan_handles_;
  Buffer open_effects_;
  LogIndex executed_;
  LogIndex committed_;
  UnixMs clock_;
  uint64_t last_generation_;
  DatabaseOrder order_;
  LogIndex swapped_at_ = 0;
  StoreView view_;
  PinCounts pins_;
  KeptReplies kept_;
};

}  // namespace ridge
