#include "node/replication/copy_log.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridge {

bool CopyLog::Take(const Entry& entry) {
  // Executed entries are never replaced: the hot tier could not take them back.
  if (entry.position.index <= executed_.index || tail_.Has(entry.position) ||
      !tail_.Has(entry.previous())) {
    return false;
  }
  tail_.TruncateAfter(entry.position.index - 1);
  tail_.Append(entry.position.epoch, entry.time, std::string(entry.effects));
  return true;
}

absl::Status CopyLog::Replay(const Entry& entry) {
  const LogPosition committed = tail_.committed();
  // The store holds it, or holds what replaced it.
  if (entry.position.index <= committed.index || entry.position.epoch < committed.epoch) {
    return absl::OkStatus();
  }
  if (!Take(entry) && !tail_.Has(entry.position)) {
    return absl::DataLossError(fmt::format("entries {} to {} are missing from the log",
                                           tail_.last().index + 1, entry.position.index - 1));
  }
  synced_ = tail_.last();
  Commit(std::min(entry.committed, entry.position.index));
  return absl::OkStatus();
}

void CopyLog::Accept(const Entry& entry) {
  // Logged with this copy's own commit index: the sender's says nothing about entries here that
  // are yet to be replaced.
  if (Take(entry)) actions_.Log(tail_.At(entry.position.index));
}

Entry CopyLog::Extend(Epoch epoch, UnixMs time, std::string effects) {
  tail_.Append(epoch, time, std::move(effects));
  const Entry entry = tail_.At(tail_.last().index);
  actions_.Log(entry);
  return entry;
}

void CopyLog::Commit(LogIndex index) {
  index = std::min(index, tail_.last().index);
  if (index <= tail_.committed().index) return;
  while (tail_.committed().index < index) {
    const LogIndex next = tail_.committed().index + 1;
    if (next > executed_.index) {
      const Entry entry = tail_.At(next);
      actions_.Apply(entry);
      executed_ = entry.position;
    }
    tail_.CommitFirst();
  }
  actions_.Committed(index);
}

}  // namespace ridge
