// RIDGE: the state of the cluster as JSON, and an operator's decisions.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cluster/shard_change.h"
#include "protocol/numbers.h"
#include "protocol/text.h"
#include "proxy/handlers.h"
#include "proxy/survey.h"

namespace ridge {
namespace {

using Json = nlohmann::ordered_json;

std::string Print(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json NamesOf(const ShardMap& map, std::span<const CopyConfig> copies) {
  Json names = Json::array();
  for (const CopyConfig& copy : copies) names.push_back(map.FindNode(copy.node)->name);
  return names;
}

Json DescribeShard(const ShardMap& map, const ShardConfig& shard) {
  return {{"shard", shard.id},
          {"first_slot", shard.slots.first},
          {"last_slot", shard.slots.last},
          {"epoch", shard.epoch},
          {"primary", map.FindNode(shard.primary())->name},
          {"backups", NamesOf(map, std::span(shard.copies).subspan(1))},
          {"learners", NamesOf(map, shard.learners)}};
}

Json StatusOf(const Survey& survey, const ShardConfig& shard) {
  Json status = DescribeShard(survey.map(), shard);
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
  where.update(DescribeShard(*call.map, call.map->ShardOf(slot)));
  call.reply().Bulk(Print(where));
}

// The shard goes on from the highest log that answers, or else empty on a node that answers.
std::optional<ShardConfig> Salvage(const Survey& survey, const ShardConfig& shard) {
  const CopyReport* best = nullptr;
  std::vector<NodeId> up;
  NodeId holder{};
  for (const NodeInfo& node : survey.map().nodes) {
    if (survey.IsUp(node.id)) up.push_back(node.id);
    const CopyReport* report = shard.CopyOn(node.id) ? survey.Find(shard, node.id) : nullptr;
    if (report == nullptr || report->lost || (best != nullptr && report->last <= best->last))
      continue;
    best = report;
    holder = node.id;
  }
  if (best != nullptr) return WithLossAccepted(shard, holder);
  if (up.empty()) return std::nullopt;
  ShardConfig draft = WithLossAccepted(shard, up[static_cast<size_t>(shard.id) % up.size()]);
  draft.copies.front().id = CopyId{};
  return draft;
}

void AcceptLoss(FanOut& fan_out, const RouterCall& call) {
  const std::optional<int64_t> slot = ParseInteger(call.args[2]);
  if (slot ? *slot < 0 || *slot >= kSlots : Lowercase(call.args[2]) != "all") {
    return fan_out.reply().Error(fmt::format("ERR give a slot from 0 to {}, or ALL", kSlots - 1));
  }
  Survey::Take(fan_out, [&fan_out, slot](const Survey& survey) {
    std::vector<ShardConfig> drafts;
    for (const ShardConfig& shard : survey.map().shards) {
      if ((slot && !shard.slots.Contains(*slot)) || !survey.IsStranded(shard)) continue;
      if (auto draft = Salvage(survey, shard)) drafts.push_back(*std::move(draft));
    }
    if (drafts.empty()) {
      return fan_out.reply().Error(
          "ERR there is no loss to accept, or no node to go on with; see RIDGE STATUS");
    }
    fan_out.Edit(std::move(drafts));
    fan_out.Then([&fan_out](FanOut::Replies& replies) { fan_out.reply().Raw(replies[0]); });
  });
}

}  // namespace

std::span<const RouterBinding> RidgeCommands() {
  static constexpr RouterBinding kBindings[] = {
      {"ridge|accept-loss", AcceptLoss}, {"ridge|status", Status}, {"ridge|where", Where}};
  return kBindings;
}

}  // namespace ridge
