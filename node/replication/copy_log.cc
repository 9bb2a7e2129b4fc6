#include "node/replication/copy_log.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridge {

CopyLog::Fit CopyLog::Take(const Entry& entry) {
  const LogIndex index = entry.position.index;
  if (tail_.Has(entry.position)) return Fit::kKnown;
  if (index <= tail_.committed().index || !tail_.Has(entry.previous())) return Fit::kApart;
  if (index <= executed_.index) return Fit::kExecuted;
  tail_.TruncateAfter(index - 1);
  tail_.Append(entry.position.epoch, entry.time, std::string(entry.effects));
  return Fit::kTaken;
}

absl::Status CopyLog::Replay(const Entry& entry) {
  const LogPosition committed = tail_.committed();
  // The store holds it, or holds what replaced it.
  if (entry.position.index <= committed.index || entry.position.epoch < committed.epoch) {
    return absl::OkStatus();
  }
  if (Take(entry) == Fit::kApart) {
    // The store holds what replaced one before it.
    if (entry.previous().index == committed.index || entry.previous() == replaced_) {
      replaced_ = entry.position;
      return absl::OkStatus();
    }
    return absl::DataLossError(fmt::format("entries {} to {} are missing from the log",
                                           tail_.last().index + 1, entry.position.index - 1));
  }
  synced_ = tail_.last();
  Commit(std::min(entry.committed, entry.position.index));
  return absl::OkStatus();
}

CopyLog::Fit CopyLog::Accept(const Entry& entry) {
  const Fit fit = Take(entry);
  if (fit != Fit::kTaken && fit != Fit::kKnown) return fit;
  // Up to this entry the log here is the sender's, so its commit index holds here too.
  const LogIndex committed = std::min(entry.committed, entry.position.index);
  if (fit == Fit::kTaken) actions_.Log(entry);
  Commit(committed);
  return fit;
}

void CopyLog::Extend(Epoch epoch, UnixMs time, std::string effects) {
  tail_.Append(epoch, time, std::move(effects));
  actions_.Log(tail_.At(tail_.last().index));
}

void CopyLog::Commit(LogIndex index) {
  if (index <= tail_.committed().index) return;
  while (tail_.committed().index < index) {
    const LogIndex next = tail_.committed().index + 1;
    if (next > executed_.index) {
      const Entry entry = tail_.At(next);
      actions_.Apply(entry);
      executed_ = entry.position;
    }
    tail_.CommitFirst(keep_bytes_);
  }
  actions_.Committed(index);
}

}  // namespace ridge
