#include "node/copy_report.h"

#include <fmt/core.h>

namespace ridge {
namespace {

std::string ProblemOf(Shard& shard, const ShardMap& map, const Intake& intake) {
  if (std::string problem = intake.ProblemOf(shard); !problem.empty()) return problem;
  if (!shard.damage().ok()) return "some reads fail: " + MessageOf(shard.damage());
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

CopyReport ReportOn(Shard& shard, const ShardMap& map, const Intake& intake) {
  CopyReport report{.shard = shard.config().id,
                    .epoch = shard.replica().epoch(),
                    .serving = shard.Serving(),
                    .problem = ProblemOf(shard, map, intake),
                    .committed = shard.committed(),
                    .cut = shard.cut_index()};
  for (int database = 0; database < kDatabases; ++database) {
    const KeyCount count = shard.keyspace().Count(database);
    if (count.keys > 0) report.databases.push_back({database, count.keys, count.with_deadline});
  }
  return report;
}

}  // namespace ridge
