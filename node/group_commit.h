#pragma once

#include <vector>

#include "node/frame_gathering.h"
#include "node/log/log_writer.h"
#include "node/shard.h"
#include "node/worker_context.h"

namespace ridge {

// Turns the entries of a worker's shards into log frames, with one write in flight. Open entries
// are sealed only as a write starts, so the slower the disk, the larger the batches. A frame
// that fails is tried again until the disk takes it, and nothing overtakes it.
class GroupCommit {
 public:
  static constexpr Duration kTendEvery{200};
  static constexpr Duration kRetryAfter{250};
  static constexpr Duration kRetrySpareAfter{5000};

  explicit GroupCommit(const WorkerContext& context);

  void Append(Shard& shard, const Entry& entry);
  void SealWithNextWrite(Shard& shard);
  void Tick();
  void ReportNeeds(DiskGauge::Needs needs) { writer_.ReportNeeds(needs); }
  // While paused it starts no write, which slows the writers down.
  void Pause(bool paused) {
    paused_ = paused;
    flush_.Request();
  }

  size_t unsynced_bytes() const { return written_.payload.size() + next_.payload.size(); }
  bool idle() const { return !writing_ && opened_.empty() && next_.payload.empty(); }
  // The disk refuses the frame in flight, so a stop need not wait for it.
  bool failing() const { return failing_; }
  // Ends the log. The log thread has stopped.
  absl::Status Close() { return writer_.Close(); }

 private:
  struct Frame {
    Buffer payload;
    std::vector<std::pair<CopyId, LogIndex>> contents;
    std::vector<std::pair<std::shared_ptr<Shard>, LogPosition>> positions;
  };

  bool GathersMore();
  void Flush();
  void Write();
  void Attempt();
  void Written(const absl::Status& status);
  void Tend(Instant now);
  void PrepareSpare();

  const WorkerContext& context_;
  LogWriter writer_;  // The log thread's, and so is `written_` while `writing_`.
  Frame written_;
  Frame next_;
  Shards opened_;
  bool paused_ = false;
  bool writing_ = false;
  bool ends_with_entries_ = false;
  bool wrote_since_tick_ = false;
  bool failing_ = false;
  // Each is kNever while its step is under way or is not needed.
  static constexpr Instant kNever = Instant::max();
  Instant retry_at_ = kNever;
  Instant tend_at_;
  Instant prepare_spare_at_;
  bool spare_failed_ = false;
  bool gathering_ = false;  // Until the next turn.
  FrameGathering gathered_;
  EndOfTurn flush_;
};

}  // namespace ridge
