#pragma once

#include "node/keyspace/cut.h"
#include "node/store/store.h"

namespace ridge {

// Writes `cut` to `store`, atomically and durably. Blocks.
absl::Status WriteCut(const Cut& cut, Store& store);

}  // namespace ridge
