#pragma once

#include <memory>
#include <vector>

#include "node/store/rocks_staging.h"

namespace ridge {

// As in StoreFactory::Import. It fails with ResourceExhausted, now or later, rather than take the
// room that cuts and the log need. Only node/store/ includes this.
absl::StatusOr<std::unique_ptr<StoreImport>> StartRocksImport(RocksStaging staging,
                                                              std::vector<CheckpointFile> files);

}  // namespace ridge
