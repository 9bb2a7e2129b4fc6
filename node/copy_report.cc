#include "node/copy_report.h"

#include <fmt/core.h>

namespace ridge {
namespace {

std::string Describe(const Obstacle& obstacle, const ShardMap& map) {
  if (obstacle.kind == Obstacle::Kind::kTooFew) return "too few copies are in sync to take writes";
  const std::string& name = map.FindNode(obstacle.node)->name;
  if (obstacle.kind == Obstacle::Kind::kLostDisk) {
    return fmt::format("its last complete copy was in another data directory of node {}", name);
  }
  return fmt::format("waiting for the copy on {}", name);
}

std::string ProblemOf(Shard& shard, const ShardMap& map, const Intake& intake) {
  if (std::string problem = intake.ProblemOf(shard); !problem.empty()) return problem;
  if (!shard.damage().ok()) return "some reads fail: " + MessageOf(shard.damage());
  if (shard.replica().primary() == nullptr) return "";
  const Primary& primary = *shard.replica().primary();
  if (const std::optional<Obstacle> obstacle = primary.obstacle()) return Describe(*obstacle, map);
  return primary.serving() ? "" : "it is changing its primary";
}

}  // namespace

CopyReport ReportOn(Shard& shard, const ShardMap& map, const Intake& intake) {
  const LogPosition last = shard.replica().tail().last();
  CopyReport report{.shard = shard.config().id,
                    .epoch = shard.replica().epoch(),
                    .serving = shard.Serving(),
                    .confirmed = shard.replica().confirmed(),
                    .lost = shard.down(),
                    .problem = ProblemOf(shard, map, intake),
                    .last = {last.epoch, last.index},
                    .committed = shard.committed(),
                    .cut = shard.cut_index()};
  for (int database = 0; database < kDatabases; ++database) {
    const KeyCount count = shard.keyspace().Count(shard.keyspace().DatabaseFor(database));
    if (count.keys > 0) report.databases.push_back({database, count.keys, count.with_deadline});
  }
  return report;
}

}  // namespace ridge
