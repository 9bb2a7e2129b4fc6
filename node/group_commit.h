#pragma once

#include <vector>

#include "node/log/log_writer.h"
#include "node/shard.h"
#include "node/worker_context.h"

namespace ridge {

// Turns the entries of a worker's shards into log frames, with one write in flight. Open entries
// are sealed only as a write starts, so the slower the disk, the larger the batches.
class GroupCommit {
 public:
  explicit GroupCommit(const WorkerContext& context);

  void Append(Shard& shard, const Entry& entry);
  void SealWithNextWrite(Shard& shard);
  void Tick();
  // While paused it starts no write, which slows the writers down.
  void Pause(bool paused) {
    paused_ = paused;
    flush_.Request();
  }

  bool idle() const { return !writing_ && opened_.empty() && next_.payload.empty(); }
  // Ends the log. The log thread has stopped.
  absl::Status Close() { return writer_.Close(); }

 private:
  struct Frame {
    Buffer payload;
    std::vector<std::pair<CopyId, LogIndex>> contents;
    std::vector<std::pair<Shard*, LogPosition>> positions;
  };

  void Flush();
  void Write();
  void Written(const absl::Status& status);
  void PrepareSpare();

  const WorkerContext& context_;
  LogWriter writer_;  // The log thread's while `writing_`, and so is `written_`.
  Frame written_;
  Frame next_;
  std::vector<Shard*> opened_;
  bool paused_ = false;
  bool writing_ = false;
  bool ends_with_entries_ = false;
  bool wrote_since_tick_ = false;
  bool wanted_spare_ = false;
  EndOfTurn flush_;
};

}  // namespace ridge
