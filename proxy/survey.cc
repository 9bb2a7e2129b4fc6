#include "proxy/survey.h"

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
          if (!report) survey.down_.insert(asked[at]);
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

std::string Survey::ProblemOf(const ShardConfig& shard) const {
  for (const CopyConfig& copy : shard.copies) {
    if (Find(shard, copy.node) == nullptr)
      return "node " + map_->FindNode(copy.node)->name + " does not answer";
  }
  // Backups first: what holds one up is the cause of what its primary reports.
  for (auto copy = shard.copies.rbegin(); copy != shard.copies.rend(); ++copy) {
    const std::string& problem = Find(shard, copy->node)->problem;
    if (!problem.empty()) return "on " + map_->FindNode(copy->node)->name + ": " + problem;
  }
  return Find(shard, shard.primary())->serving ? "" : "it has no primary";
}

}  // namespace ridge
