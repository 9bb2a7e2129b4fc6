#include "node/log/log_writer.h"

#include <algorithm>

namespace ridge {

absl::Status LogWriter::Write(std::string_view payload, FrameContents contents) {
  if (state_.failure.ok()) frame_.Fill(payload);
  absl::Status status = Append(ChargeFor(frame_.size(), payload.size()), contents);
  unmeasured_bytes_ += frame_.size();
  if (!status.ok() || unmeasured_bytes_ >= DiskGauge::Margin(log_.files().segment_bytes())) {
    unmeasured_bytes_ = 0;
    log_.Measure();
  }
  if (status.ok()) frame_.Clear();
  wrote_since_tending_ = true;
  Report(status);
  return status;
}

absl::Status LogWriter::Append(uint64_t charge, FrameContents contents) {
  SegmentFiles& files = log_.files();
  // A frame larger than a segment gets one of its own.
  if (offset_ > 0 && charge_ + charge > files.segment_bytes()) Finish(/*sound=*/true);
  absl::Status status;
  if (!segment_) {
    // Or each attempt would leave another file.
    if (!state_.failure.ok()) RIDGE_RETURN_IF_ERROR(log_.Reclaim());
    RIDGE_ASSIGN_OR_RETURN(segment_, files.Create(frame_.size(), log_.room() != DiskRoom::kPlenty));
    status = files.Enrol(*segment_);
  }

  File& file = *segment_->file;
  if (status.ok()) status = file.Write(offset_, frame_.Finish(segment_->id, offset_));
  if (status.ok()) status = file.Sync();
  if (status.ok()) {
    offset_ += frame_.size();
    charge_ += charge;
  }
  // Even a failed frame pins its segment: one that has left the roll may be replayed to its last
  // good frame, and that must change nothing. An empty one goes before the frame is written again.
  if (offset_ > 0) log_.Extend(segment_->id.number, offset_, contents);
  if (status.ok()) return status;
  // The part of the frame that was written may hold the room that the roll needs.
  if (offset_ == 0 && segment_->filled_bytes == 0) file.Truncate().IgnoreError();
  Finish(/*sound=*/false);
  // If these fail, so does the next attempt, before it writes.
  files.SaveRoll().IgnoreError();
  log_.Reclaim().IgnoreError();
  return status;
}

void LogWriter::Finish(bool sound) {
  const uint64_t file_bytes = std::max(segment_->filled_bytes, offset_);
  log_.files().Note(segment_->id.number, {.end = offset_, .finished = true});
  log_.Finish(segment_->id.number, std::max(std::exchange(charge_, 0), file_bytes),
              /*reusable=*/sound && file_bytes == log_.files().segment_bytes());
  segment_.reset();
  offset_ = 0;
}

void LogWriter::Report(const absl::Status& failure) {
  const uint64_t margin = DiskGauge::Margin(log_.files().segment_bytes());
  DiskGauge::Writer state{failure, !segment_ || offset_ + margin > segment_->filled_bytes};
  if (state == state_) return;
  state_ = state;
  log_.gauge().Report(number_, std::move(state));
}

void LogWriter::Tend(Instant now) {
  log_.Tend(now);
  if (!note_end_at_ && std::exchange(wrote_since_tending_, false))
    note_end_at_ = now + kNoteEndAfter;
  if (!note_end_at_ || now < *note_end_at_ || !segment_) return;
  note_end_at_.reset();
  log_.files().Note(segment_->id.number, {.end = offset_, .file_bytes = segment_->filled_bytes});
  // It only lets more damage be noticed, which is not worth a full disk's last spare.
  if (log_.room() == DiskRoom::kPlenty) log_.files().SaveRoll().IgnoreError();
}

absl::Status LogWriter::Close() {
  if (segment_) Finish(/*sound=*/true);
  return log_.files().SaveRoll();
}

}  // namespace ridge
