#pragma once

#include <absl/container/btree_map.h>

#include <limits>
#include <vector>

#include "node/keyspace/cut.h"

namespace ridge {

// A place in the store's deadline index of one slot and database.
struct DeadlineCursor {
  Slot slot = 0;
  int database = 0;
  DeadlineEntry next{};
};

// Where one database's deadline index has to be read: for each slot, a place that no cold key's row
// comes before. So a slot is read only when something in it may be due, and never from its start.
class ColdDeadlines {
 public:
  UnixMs first() const { return first_; }

  // A key at or after this place may be cold.
  void Lower(Slot slot, const DeadlineEntry& place) {
    DeadlineEntry& bound = by_slot_.try_emplace(slot, place).first->second;
    if (place < bound) bound = place;
    first_ = std::min(first_, place.deadline);
  }

  // Moves places before `now` to `cursors`, until that has `limit`. The caller gives back what it
  // does not load, through Lower.
  void TakeDue(int database, UnixMs now, size_t limit, std::vector<DeadlineCursor>& cursors) {
    first_ = kNever;
    for (auto each = by_slot_.begin(); each != by_slot_.end();) {
      if (each->second.deadline < now && cursors.size() < limit) {
        cursors.push_back({each->first, database, std::move(each->second)});
        each = by_slot_.erase(each);
      } else {
        first_ = std::min(first_, each++->second.deadline);
      }
    }
  }

 private:
  static constexpr UnixMs kNever = std::numeric_limits<UnixMs>::max();

  absl::btree_map<Slot, DeadlineEntry> by_slot_;
  UnixMs first_ = kNever;
};

}  // namespace ridge
