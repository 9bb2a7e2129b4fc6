// RIDGE: the state of the cluster, as JSON.

#include <nlohmann/json.hpp>

#include "proxy/handlers.h"
#include "proxy/survey.h"

namespace ridge {
namespace {

using Json = nlohmann::ordered_json;

std::string Print(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json Describe(const ShardMap& map, const ShardConfig& shard) {
  Json backups = Json::array();
  for (const CopyConfig& copy : std::span(shard.copies).subspan(1)) {
    backups.push_back(map.FindNode(copy.node)->name);
  }
  return {{"shard", shard.id},
          {"first_slot", shard.slots.first},
          {"last_slot", shard.slots.last},
          {"epoch", shard.epoch},
          {"primary", map.FindNode(shard.primary())->name},
          {"backups", backups}};
}

Json StatusOf(const Survey& survey, const ShardConfig& shard) {
  Json status = Describe(survey.map(), shard);
  status["keys"] = nullptr;
  if (const CopyReport* primary = survey.Find(shard, shard.primary())) {
    int64_t keys = 0;
    for (const CopyReport::Keys& database : primary->databases) keys += database.keys;
    status["keys"] = keys;
    status["committed"] = primary->committed;
    status["cut"] = primary->cut;
  }
  if (const std::string problem = survey.ProblemOf(shard); !problem.empty())
    status["problem"] = problem;
  return status;
}

void Status(FanOut& fan_out, const RouterCall&) {
  Survey::Take(fan_out, [&fan_out](const Survey& survey) {
    Json status = {{"healthy", true}, {"map_version", survey.map().version}};
    for (const NodeInfo& node : survey.map().nodes) {
      status["nodes"].push_back(
          {{"name", node.name}, {"up", survey.IsUp(node.id)}, {"workers", node.workers}});
    }
    for (const ShardConfig& shard : survey.map().shards) {
      Json described = StatusOf(survey, shard);
      if (described.contains("problem")) status["healthy"] = false;
      status["shards"].push_back(std::move(described));
    }
    fan_out.reply().Bulk(Print(status));
  });
}

void Where(const RouterCall& call) {
  if (call.map == nullptr) return call.Fail(kLoading);
  const Slot slot = SlotOf(call.args[2]);
  Json where = {{"slot", slot}};
  where.update(Describe(*call.map, call.map->ShardOf(slot)));
  call.reply().Bulk(Print(where));
}

constexpr RouterBinding kBindings[] = {{"ridge|status", Status}, {"ridge|where", Where}};

}  // namespace

std::span<const RouterBinding> RidgeCommands() { return kBindings; }

}  // namespace ridge
