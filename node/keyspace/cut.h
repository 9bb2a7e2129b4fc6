#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "node/keyspace/record.h"
#include "node/replication/log_position.h"
#include "protocol/limits.h"
#include "protocol/slot.h"

namespace ridge {

class Database;

struct KeyCount {
  int64_t keys = 0;
  int64_t with_deadline = 0;

  KeyCount& operator+=(const KeyCount& other) {
    keys += other.keys;
    with_deadline += other.with_deadline;
    return *this;
  }
  bool operator==(const KeyCount&) const = default;
};

// A row of the store's deadline index.
struct DeadlineEntry {
  UnixMs deadline = 0;
  std::string key;

  auto operator<=>(const DeadlineEntry&) const = default;
};

// The slots of the generations whose pages have all gone.
using DroppedPages = absl::flat_hash_map<uint64_t, Slot>;

inline bool IsDropped(const Record& record, const DroppedPages& dropped) {
  return !dropped.empty() && record.is_page() &&
         dropped.contains(PageName::GenerationIn(record.key()));
}

// For each number that clients use, the database that effects and rows name. SWAPDB changes it.
struct DatabaseOrder {
  DatabaseOrder() { std::iota(numbers.begin(), numbers.end(), 0); }

  std::array<uint8_t, kDatabases> numbers;
};

// How one database differs from the store.
struct FrozenDatabase {
  int number = 0;
  bool flushed = false;                // Its stored rows are all void.
  std::vector<const Record*> records;  // Immutable until the thaw; `source` keeps them alive.
  std::vector<DeadlineEntry> outdated_deadlines;
  DroppedPages dropped;
  std::vector<KeyCount> counts;  // By slot, from the shard's first.
  std::shared_ptr<Database> source;
};

// All that takes a copy's store to `position`. Another thread may read it.
struct Cut {
  SlotRange slots;
  LogPosition position;
  UnixMs clock = 0;
  uint64_t last_generation = 0;
  DatabaseOrder order;
  std::vector<FrozenDatabase> databases;  // By rising number.
  std::string kept_replies;               // Encoded.
};

// What a copy needs from its store to start.
struct StoredState {
  LogPosition position;
  UnixMs clock = 0;
  uint64_t last_generation = 0;
  DatabaseOrder order;
  std::array<std::vector<KeyCount>, kDatabases> counts;  // By slot; empty for an empty database.
  std::string kept_replies;                              // Encoded, and well-formed.
};

}  // namespace ridge
