#pragma once

#include <optional>
#include <span>
#include <utility>

#include "node/log/node_log.h"

namespace ridge {

// Writes one worker's frames, segment after segment. Calls block. After a failure every call fails:
// what the disk holds is unknown, and a second sync could succeed without having written it.
class LogWriter {
 public:
  explicit LogWriter(NodeLog& log) : log_(log) {}

  // Durably appends one frame. `contents` names the entries in `payload`.
  absl::Status Write(std::string_view payload,
                     std::span<const std::pair<CopyId, LogIndex>> contents);
  // Ends the open segment.
  absl::Status Close();

  // The open segment is half used, so it is time to have the next one's file ready.
  bool WantsSpare() const { return 2 * written_.charge >= log_.files().segment_bytes(); }

 private:
  absl::Status Append(std::string_view payload);
  absl::Status WriteFrame(FrameBuilder& frame);
  absl::Status Seal();

  NodeLog& log_;
  FrameBuilder frame_;
  std::optional<SegmentFiles::Opened> segment_;
  uint64_t offset_ = 0;
  NodeLog::Segment written_;
  absl::Status failure_;
};

}  // namespace ridge
