#include "node/log/log_writer.h"

#include <algorithm>

namespace ridge {

absl::Status LogWriter::Write(std::string_view payload,
                              std::span<const std::pair<CopyId, LogIndex>> contents) {
  if (failure_.ok()) failure_ = Append(payload);
  for (const auto& [copy, index] : contents) {
    LogIndex& pin = written_.pins[copy];
    pin = std::max(pin, index);
  }
  return failure_;
}

absl::Status LogWriter::Close() {
  if (failure_.ok() && segment_) failure_ = Seal();
  return failure_;
}

absl::Status LogWriter::Append(std::string_view payload) {
  frame_.Fill(payload, /*last=*/false);
  const uint64_t charge = ChargeFor(frame_.size(), payload.size());
  // A block is kept for the seal. A frame larger than a segment gets one of its own, which grows.
  if (segment_ && written_.charge + charge + kBlockBytes > log_.files().segment_bytes()) {
    RIDGE_RETURN_IF_ERROR(Seal());
  }
  if (!segment_) {
    RIDGE_ASSIGN_OR_RETURN(segment_, log_.files().Create());
  }
  written_.charge += charge;
  return WriteFrame(frame_);
}

absl::Status LogWriter::WriteFrame(FrameBuilder& frame) {
  RIDGE_RETURN_IF_ERROR(segment_->file->Write(offset_, frame.Finish(segment_->id, offset_)));
  offset_ += frame.size();
  return segment_->file->Sync();
}

absl::Status LogWriter::Seal() {
  FrameBuilder seal;
  seal.Fill({}, /*last=*/true);
  RIDGE_RETURN_IF_ERROR(WriteFrame(seal));
  written_.reusable = offset_ <= log_.files().segment_bytes();
  written_.charge = std::max(written_.charge, log_.files().segment_bytes());
  log_.Add(segment_->id.number, std::exchange(written_, {}));
  segment_.reset();
  offset_ = 0;
  return absl::OkStatus();
}

}  // namespace ridge
