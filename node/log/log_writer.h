#pragma once

#include <optional>

#include "node/log/node_log.h"

namespace ridge {

// Writes one worker's frames, segment after segment. Calls block.
//
// After a failed write or sync, what the file holds is unknown, and a second sync could succeed
// without having written it. So the segment ends before that frame, and the roll says so before the
// frame is written to another.
class LogWriter {
 public:
  // This long after a write, the roll learns how far the open segment is written.
  static constexpr Duration kNoteEndAfter{1000};

  explicit LogWriter(NodeLog& log) : log_(log), number_(log.gauge().AddWriter()) {}

  // Durably appends one frame. `contents` names the entries in `payload`. After a failure, the next
  // call has the same arguments.
  absl::Status Write(std::string_view payload, FrameContents contents);
  // Called a few times a second.
  void Tend(Instant now);
  // Ends the open segment.
  absl::Status Close();
  // Thread-safe, and does not block.
  void ReportNeeds(DiskGauge::Needs needs) { log_.gauge().Report(number_, needs); }

 private:
  absl::Status Append(uint64_t charge, FrameContents contents);
  void Finish(bool sound);
  void Report(const absl::Status& failure);

  NodeLog& log_;
  const size_t number_;
  DiskGauge::Writer state_;
  FrameBuilder frame_;
  std::optional<SegmentFiles::Opened> segment_;
  uint64_t offset_ = 0;
  uint64_t charge_ = 0;  // Of the open segment.
  uint64_t unmeasured_bytes_ = 0;
  bool wrote_since_tending_ = false;
  std::optional<Instant> note_end_at_;
};

}  // namespace ridge
