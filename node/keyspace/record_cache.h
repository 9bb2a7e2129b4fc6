#pragma once

#include <absl/container/btree_set.h>
#include <absl/functional/function_ref.h>

#include <utility>

#include "node/keyspace/record_arena.h"
#include "node/keyspace/record_table.h"

namespace ridge {

// Records, with their memory and the two ways to find them: by name and by deadline. A record that
// is replaced or erased stays readable, as garbage, until a sweep reaches it. Only sweeps move
// records.
class RecordCache {
 public:
  RecordTable& table() { return table_; }
  const RecordTable& table() const { return table_; }
  RecordArena& arena() { return arena_; }

  size_t live_bytes() const { return live_bytes_; }
  size_t garbage_bytes() const { return arena_.used_bytes() - live_bytes_; }
  size_t held_bytes() const;

  // `cell` is the key's, or null. A frozen record is left as it is, and gets a successor.
  Cell* Put(const HashedKey& key, Cell* cell, const Value& value, Record::Origin origin) {
    const UnixMs old_deadline = cell != nullptr ? cell->record()->deadline() : kNoDeadline;
    if (old_deadline != value.deadline) Reschedule(key.hash, old_deadline, value.deadline);
    if (cell == nullptr || cell->frozen() || cell->missing() == value.exists() ||
        !cell->record()->Fits(value)) {
      return PutNew(key, cell, value, origin);
    }
    cell->record()->Assign(value, origin);
    return cell;
  }
  void Erase(uint64_t hash, Cell* cell);

  // kNoDeadline if no record has one.
  UnixMs first_deadline() const {
    return by_deadline_.empty() ? kNoDeadline : by_deadline_.begin()->first;
  }
  // A record that has the first deadline.
  const Record& FirstToExpire() const;

  // Frees the arena's oldest loose chunk, and returns its size. Its records move to the newest
  // chunk, or are erased, as `keep` says.
  size_t Sweep(absl::FunctionRef<bool(uint64_t hash, Cell&)> keep);

 private:
  Cell* PutNew(const HashedKey& key, Cell* cell, const Value& value, Record::Origin origin);
  void Reschedule(uint64_t hash, UnixMs from, UnixMs to);

  RecordArena arena_;
  RecordTable table_;
  absl::btree_multiset<std::pair<UnixMs, uint64_t>> by_deadline_;  // With the key's hash.
  size_t live_bytes_ = 0;
};

}  // namespace ridge
