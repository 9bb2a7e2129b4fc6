#pragma once

#include <cstddef>
#include <vector>

#include "node/keyspace/sweeper.h"
#include "node/log/node_log.h"
#include "node/shard.h"

namespace ridge {

// Keeps the hot tiers within a limit while the log is replayed into them, as the workers will
// afterwards. It has to cut only if the log was written with more memory than there is now.
class ReplayRoom {
 public:
  ReplayRoom(const Shards& shards, NodeLog& log, size_t limit)
      : shards_(shards), log_(log), limit_(limit), sweeper_(KeyspacesOf(shards)) {}

  // Replays an entry into one of the shards. Blocks. A store that turns out to be damaged takes its
  // shard down.
  absl::Status Replay(Shard& shard, const Entry& entry);

 private:
  absl::Status MakeRoom();

  const Shards& shards_;
  NodeLog& log_;
  const size_t limit_;
  Sweeper sweeper_;
  size_t unchecked_ = 0;
};

}  // namespace ridge
