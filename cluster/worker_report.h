#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "cluster/shard_map.h"

namespace ridge {

// What a worker says of one copy, for RIDGE STATUS and INFO.
struct CopyReport {
  struct Keys {
    int database = 0;
    int64_t keys = 0;
    int64_t with_deadline = 0;
  };

  ShardId shard{};
  Epoch epoch{};
  bool serving = false;             // As the primary.
  bool confirmed = false;           // It is known to be complete, if it is in sync.
  bool lost = false;                // Its store cannot be opened.
  std::string problem;              // Why the copy takes no writes; empty if it does.
  std::string progress;             // Of a learner that is fetching files.
  std::pair<Epoch, uint64_t> last;  // The end of its log.
  uint64_t committed = 0;
  uint64_t cut = 0;             // The index that its store holds.
  std::vector<Keys> databases;  // Those that have keys.
};

using WorkerReport = std::vector<CopyReport>;

void AppendWorkerReport(Buffer& out, const WorkerReport& report);
std::optional<WorkerReport> ReadWorkerReport(std::string_view bytes);

}  // namespace ridge
