#pragma once

#include "node/replication/copy_log.h"

namespace ridge {

// A copy's role under one epoch's primary: it logs what it is sent, acknowledges once that is on
// disk, and applies only what is committed, so that replacing its tail never needs an undo.
class Backup {
 public:
  Backup(CopyLog& log, ReplicaActions& actions, Epoch epoch, NodeId primary)
      : log_(log), actions_(actions), epoch_(epoch), primary_(primary) {}

  void Receive(NodeId from, const replication::Message& message);
  void LogSynced();

 private:
  void LearnCommit(LogIndex through);

  CopyLog& log_;
  ReplicaActions& actions_;
  Epoch epoch_;
  NodeId primary_;
};

}  // namespace ridge
