#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "node/keyspace/database_order.h"
#include "node/keyspace/dropped_pages.h"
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
