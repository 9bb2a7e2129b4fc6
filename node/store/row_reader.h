#pragma once

// Reads what cuts wrote. Every function blocks.

#include <vector>

#include "node/keyspace/cold_deadlines.h"
#include "node/keyspace/cold_needs.h"
#include "node/store/store.h"

namespace ridge {

absl::StatusOr<StoredState> ReadStoredState(Store& store, SlotRange slots);

// One result for each different key, missing ones included, in no order. Takes their sizes from
// `room`, and leaves keys out once that is gone.
absl::StatusOr<std::vector<StoredKey>> ReadKeys(Store& store, std::vector<ColdKey> keys,
                                                int64_t& room);

absl::StatusOr<KeyPage> ReadPage(Store& store, SlotRange slots, const PageRequest& request);

struct DueKeys {
  std::vector<StoredKey> keys;
  std::vector<DeadlineCursor> cursors;  // Advanced; those that reached their end are left out.
};

// Up to `limit` keys whose stored deadlines are before `now`.
absl::StatusOr<DueKeys> ReadDueKeys(Store& store, std::vector<DeadlineCursor> cursors, UnixMs now,
                                    size_t limit);

}  // namespace ridge
