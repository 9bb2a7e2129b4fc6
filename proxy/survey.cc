#include "proxy/survey.h"

#include <fmt/core.h>

#include "protocol/reply_reader.h"

namespace ridge {

void Survey::Take(FanOut& fan_out, absl::AnyInvocable<void(const Survey&)> done) {
  std::vector<NodeId> asked;
  for (const NodeInfo& node : fan_out.map()->nodes) {
    for (uint16_t worker = 0; worker < node.workers; ++worker) {
      fan_out.Ask({node.id, worker}, "worker.report");
      asked.push_back(node.id);
    }
  }
  fan_out.ThenWhatever(
      [map = fan_out.map(), asked, done = std::move(done)](FanOut::Replies& replies) mutable {
        Survey survey;
        survey.map_ = map;
        for (size_t at = 0; at < asked.size(); ++at) {
          std::optional<WorkerReport> report;
          if (!ReplyReader::IsError(replies[at]))
            report = ReadWorkerReport(ReplyReader(replies[at]).Bulk());
          (report ? survey.heard_ : survey.down_).insert(asked[at]);
          for (const CopyReport& copy : report.value_or(WorkerReport())) {
            survey.copies_[{copy.shard, asked[at]}] = copy;
          }
        }
        done(survey);
      });
}

const CopyReport* Survey::Find(const ShardConfig& shard, NodeId node) const {
  const auto found = copies_.find({shard.id, node});
  return found == copies_.end() ? nullptr : &found->second;
}

bool Survey::IsStranded(const ShardConfig& shard) const {
  bool all_answer = true;
  bool any_opens = false;
  for (const CopyConfig& copy : shard.copies) {
    const CopyReport* report = Find(shard, copy.node);
    // A copy on a living node may only be busy.
    if (report != nullptr ? report->confirmed : heard_.contains(copy.node)) return false;
    all_answer &= IsUp(copy.node);
    any_opens |= report == nullptr || !report->lost;
  }
  return shard.lost_disk != 0 || !all_answer || !any_opens;
}

std::string Survey::ProblemOf(const ShardConfig& shard) const {
  std::string problem = ProblemOfInSync(shard);
  if (problem.empty()) return ProblemOfLearners(shard);
  if (!IsStranded(shard)) return problem;
  return fmt::format(
      "{}; no copy that answers is known to be complete, so bring that one back, or give up what "
      "only it holds with RIDGE ACCEPT-LOSS {}",
      problem, shard.slots.first);
}

std::string Survey::ProblemOfInSync(const ShardConfig& shard) const {
  for (const CopyConfig& copy : shard.copies) {
    if (Find(shard, copy.node) == nullptr) return "node " + NameOf(copy) + " does not answer";
  }
  // Backups first: what holds one up is the cause of what its primary reports.
  for (auto copy = shard.copies.rbegin(); copy != shard.copies.rend(); ++copy) {
    const std::string& problem = Find(shard, copy->node)->problem;
    if (!problem.empty()) return "on " + NameOf(*copy) + ": " + problem;
  }
  if (!Find(shard, shard.primary())->serving) return "it has no primary";
  for (const CopyConfig& copy : shard.copies) {
    if (!Find(shard, copy.node)->confirmed)
      return "the copy on " + NameOf(copy) + " is being checked";
  }
  return "";
}

std::string Survey::ProblemOfLearners(const ShardConfig& shard) const {
  if (shard.copies.size() == shard.homes.size()) return "";
  std::string problem =
      fmt::format("{} of {} copies are in sync", shard.copies.size(), shard.homes.size());
  for (const CopyConfig& copy : shard.learners) {
    const CopyReport* report = Find(shard, copy.node);
    std::string state = IsUp(copy.node) ? "catching up" : "the node does not answer";
    if (report != nullptr && !report->progress.empty()) state = report->progress;
    if (report != nullptr && !report->problem.empty()) state = report->problem;
    problem += "; on " + NameOf(copy) + ": " + state;
  }
  return problem;
}

}  // namespace ridge
