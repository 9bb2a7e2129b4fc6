#include "node/log/disk_gauge.h"

#include <utility>

#include "base/logging.h"

namespace ridge {
namespace {

constexpr uint64_t kMostReserveBytes = uint64_t{1} << 30;
constexpr uint64_t kLeastReserveSegments = 4;

}  // namespace

std::string DiskGauge::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

size_t DiskGauge::AddWriter() {
  const std::lock_guard lock(mutex_);
  writers_.emplace_back();
  needs_.emplace_back();
  return writers_.size() - 1;
}

size_t DiskGauge::writers() const {
  const std::lock_guard lock(mutex_);
  return std::max<size_t>(writers_.size(), 1);
}

void DiskGauge::Report(size_t writer, Writer state) {
  const std::lock_guard lock(mutex_);
  writers_[writer] = std::move(state);
  Judge();
}

void DiskGauge::Report(size_t writer, Needs needs) {
  const std::lock_guard lock(mutex_);
  to_cut_ += needs.to_cut - std::exchange(needs_[writer], needs).to_cut;
  to_merge_ = std::ranges::max(needs_, {}, &Needs::to_merge).to_merge;
}

uint64_t DiskGauge::Reserve(DiskSpace space) const {
  const uint64_t least = std::min(kLeastReserveSegments * segment_bytes_, space.total_bytes / 2);
  return std::max(least, std::min(space.total_bytes / 20, kMostReserveBytes)) + to_cut_ + to_merge_;
}

// Higher on the way back, so that writes are not let in and refused by turns.
uint64_t DiskGauge::Threshold(DiskSpace space) const {
  return Reserve(space) + (low_ ? Reserve(space) / 8 : 0);
}

bool DiskGauge::IsLow(DiskSpace space) const { return space.free_bytes < Threshold(space); }

void DiskGauge::Measured(DiskSpace space, bool has_spare) {
  const std::lock_guard lock(mutex_);
  low_ = IsLow(space);
  headroom_ = space.free_bytes - std::min(space.free_bytes, Reserve(space));
  fits_cuts_ = space.free_bytes > to_cut_ + segment_bytes_;
  space_ = space;
  has_spare_ = has_spare;
  Judge();
}

void DiskGauge::Judge() {
  DiskRoom room = low_ ? DiskRoom::kLow : DiskRoom::kPlenty;
  trouble_.clear();
  if (low_) {
    const uint64_t wanted =
        space_.free_bytes < Reserve(space_) ? Reserve(space_) : Threshold(space_);
    trouble_ =
        fmt::format("the disk has {} MiB free, less than the {} MiB that Ridge keeps in reserve",
                    space_.free_bytes >> 20, std::max(wanted >> 20, (space_.free_bytes >> 20) + 1));
  }
  const bool full = low_ && !has_spare_ && space_.free_bytes < Margin(segment_bytes_);
  if (full && std::ranges::any_of(writers_, &Writer::cramped)) {
    room = DiskRoom::kNone;
    trouble_ = "the disk is full";
  }
  for (const Writer& writer : writers_) {
    if (writer.failure.ok()) continue;
    room = DiskRoom::kNone;
    trouble_ = fmt::format("the log cannot be written ({})", MessageOf(writer.failure));
  }

  if (room_.exchange(room) == room) return;
  if (room == DiskRoom::kPlenty) return Log(Severity::kInfo, "the disk takes writes again");
  if (room == DiskRoom::kLow) return Log(Severity::kWarning, "data may not grow: {}", trouble_);
  Log(Severity::kError, "writes are refused for now: {}", trouble_);
}

}  // namespace ridge
