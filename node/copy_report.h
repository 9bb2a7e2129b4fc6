#pragma once

#include "cluster/worker_report.h"
#include "node/shard.h"

namespace ridge {

// The state of `shard`, in words for an operator where something is wrong.
CopyReport ReportOn(Shard& shard, const ShardMap& map, bool log_overfull);

}  // namespace ridge
