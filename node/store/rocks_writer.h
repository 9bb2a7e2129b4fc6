#pragma once

#include <memory>

#include "node/store/rocks_database.h"
#include "node/store/rocks_merger.h"
#include "node/store/store.h"

namespace ridge {

// Waits until `member` has room for another run. Only node/store/ includes this.
std::unique_ptr<Store::Writer> MakeRocksWriter(RocksDatabase& database,
                                               RocksMerger::Member& member);

}  // namespace ridge
