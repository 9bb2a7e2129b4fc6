#pragma once

#include <memory>

#include "node/store/rocks_database.h"
#include "node/store/store.h"

namespace ridge {

// Its files are the store's tables, its MANIFEST as far as it has come, CURRENT and the seal. Only
// node/store/ includes this.
absl::StatusOr<std::unique_ptr<Store::Checkpoint>> TakeRocksCheckpoint(RocksDatabase& database);

}  // namespace ridge
