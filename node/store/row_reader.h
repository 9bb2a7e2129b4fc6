#pragma once

// Reads what cuts wrote. Every function blocks.

#include <span>
#include <string>
#include <vector>

#include "node/keyspace/attempt.h"
#include "node/store/store.h"

namespace ridge {

absl::StatusOr<StoredState> ReadStoredState(Store& store, SlotRange slots);

// A key as the store holds it.
struct StoredKey {
  int database = 0;
  std::string name;
  ValueType type = ValueType::kNone;
  UnixMs deadline = kNoDeadline;
  std::string bytes;

  Value value() const { return {type, deadline, bytes}; }
};

// One result for each key, missing ones included.
absl::StatusOr<std::vector<StoredKey>> ReadKeys(Store& store, std::vector<ColdNeeds::Key> keys);

absl::StatusOr<KeyPage> ReadPage(Store& store, SlotRange slots, const PageRequest& request);

// How far the deadline index of one slot and database has been read.
struct DeadlineCursor {
  Slot slot = 0;
  int database = 0;
  DeadlineEntry next{};  // The first row not read, or earlier.
};

struct DueKeys {
  std::vector<StoredKey> keys;
  std::vector<DeadlineCursor> cursors;  // Advanced; those that reached their end are left out.
};

// Up to `limit` keys whose stored deadlines are before `now`.
absl::StatusOr<DueKeys> ReadDueKeys(Store& store, std::vector<DeadlineCursor> cursors, UnixMs now,
                                    size_t limit);

}  // namespace ridge
