#include "node/replication/backup.h"

#include <algorithm>

namespace ridge {

void Backup::Receive(NodeId from, const replication::Message& message) {
  if (from != primary_) return;
  const Tail& tail = log_.tail();
  if (const auto* append = std::get_if<replication::Append>(&message.body)) {
    log_.Accept(append->entry);
    LearnCommit(append->entry.committed);
  } else if (const auto* commit = std::get_if<replication::Commit>(&message.body)) {
    LearnCommit(commit->through);
  } else if (const auto* probe = std::get_if<replication::Probe>(&message.body)) {
    actions_.Send(primary_, {epoch_, replication::Report{probe->number, tail.Outline()}});
    LogSynced();  // The last Ack may be what was lost.
  } else if (const auto* fetch = std::get_if<replication::Fetch>(&message.body)) {
    for (LogIndex at = std::max(fetch->after, tail.committed().index); at < tail.last().index;
         ++at) {
      actions_.Send(primary_, {epoch_, replication::Supply{tail.At(at + 1)}});
    }
  }
}

void Backup::LogSynced() {
  if (const LogIndex through = log_.SyncedIn(epoch_); through > 0) {
    actions_.Send(primary_, {epoch_, replication::Ack{through}});
  }
}

void Backup::LearnCommit(LogIndex through) {
  // Only an entry of this epoch shows that the whole log here is the primary's.
  if (log_.tail().last().epoch == epoch_) log_.Commit(through);
}

}  // namespace ridge
