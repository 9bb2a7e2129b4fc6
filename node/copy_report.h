#pragma once

#include "cluster/worker_report.h"
#include "node/intake.h"

namespace ridge {

// The state of `shard`, in words for an operator where something is wrong.
CopyReport ReportOn(Shard& shard, const ShardMap& map, const Intake& intake);

}  // namespace ridge
