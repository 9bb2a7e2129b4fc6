#include "node/copy_report.h"

#include <fmt/core.h>

namespace ridge {
namespace {

std::string ProblemOf(Shard& shard, const ShardMap& map, bool log_overfull) {
  if (!shard.cut_failure().ok()) return "its cuts fail: " + MessageOf(shard.cut_failure());
  if (log_overfull) return "the log is full, and waits for cuts";
  if (shard.replica().primary() == nullptr) return "";
  const Primary& primary = *shard.replica().primary();
  if (const std::optional<Obstacle> obstacle = primary.obstacle()) {
    const std::string& name = map.FindNode(obstacle->node)->name;
    return obstacle->kind == Obstacle::Kind::kNoAnswer
               ? fmt::format("waiting for the copy on {}", name)
               : fmt::format(
                     "the copy on {} lacks committed writes; restore its latest data directory",
                     name);
  }
  return primary.serving() ? "" : "reconciling its copies";
}

}  // namespace

CopyReport ReportOn(Shard& shard, const ShardMap& map, bool log_overfull) {
  CopyReport report{.shard = shard.config().id,
                    .epoch = shard.replica().epoch(),
                    .serving = shard.Serving(),
                    .problem = ProblemOf(shard, map, log_overfull),
                    .committed = shard.committed(),
                    .cut = shard.cut_index()};
  for (int database = 0; database < kDatabases; ++database) {
    const KeyCount count = shard.keyspace().Count(database);
    if (count.keys > 0) report.databases.push_back({database, count.keys, count.with_deadline});
  }
  return report;
}

}  // namespace ridge
