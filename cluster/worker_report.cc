#include "cluster/worker_report.h"

#include "base/coding.h"

namespace ridge {

void AppendWorkerReport(Buffer& out, const WorkerReport& report) {
  for (const CopyReport& copy : report) {
    AppendVarints(out, copy.shard, copy.epoch, copy.serving, copy.confirmed, copy.lost,
                  copy.last.first, copy.last.second, copy.committed, copy.cut);
    AppendString(out, copy.problem);
    AppendString(out, copy.progress);
    AppendVarints(out, copy.databases.size());
    for (const CopyReport::Keys& each : copy.databases) {
      AppendVarints(out, each.database, each.keys, each.with_deadline);
    }
  }
}

std::optional<WorkerReport> ReadWorkerReport(std::string_view bytes) {
  WorkerReport report;
  Decoder in(bytes);
  while (!in.empty()) {
    CopyReport& copy = report.emplace_back();
    copy.shard = in.Varint<ShardId>();
    copy.epoch = in.Varint<Epoch>();
    copy.serving = in.Varint<bool>();
    copy.confirmed = in.Varint<bool>();
    copy.lost = in.Varint<bool>();
    copy.last = {in.Varint<Epoch>(), in.Varint()};
    copy.committed = in.Varint();
    copy.cut = in.Varint();
    copy.problem = in.String();
    copy.progress = in.String();
    for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
      copy.databases.push_back({in.Varint<int>(), in.Varint<int64_t>(), in.Varint<int64_t>()});
    }
  }
  return in.ok() ? std::optional(std::move(report)) : std::nullopt;
}

}  // namespace ridge
