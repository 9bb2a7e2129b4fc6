#include "node/log/node_log.h"

#include <fmt/core.h>

namespace ridge {

NodeLog::NodeLog(FileSystem& files, std::string directory, uint64_t disk_id, LogOptions options)
    : options_(options),
      files_(files, std::move(directory), disk_id, options.segment_bytes,
             2 * options.budget_bytes / options.segment_bytes),
      gauge_(options.segment_bytes) {}

absl::Status NodeLog::Recover(bool is_new, LogVisitor visit) {
  RIDGE_ASSIGN_OR_RETURN(const Roll roll, files_.Survey(is_new));
  SegmentReader reader(files_.files());
  for (const auto& [number, extent] : roll) {
    if (const absl::Status status = RecoverSegment(number, extent, reader, visit); !status.ok()) {
      return {status.code(),
              fmt::format("cannot recover {}: {}", files_.PathOf(number), MessageOf(status))};
    }
  }
  RIDGE_RETURN_IF_ERROR(files_.SaveRoll());
  RIDGE_RETURN_IF_ERROR(Reclaim());
  Measure();
  return absl::OkStatus();
}

absl::Status NodeLog::RecoverSegment(uint64_t number, Extent extent, SegmentReader& reader,
                                     LogVisitor visit) {
  const std::string path = files_.PathOf(number);
  Segment segment;
  const auto pin_and_visit = [&](CopyId copy, const Entry& entry) {
    LogIndex& pin = segment.pins[copy];
    pin = std::max(pin, entry.position.index);
    return visit(copy, entry);
  };
  RIDGE_ASSIGN_OR_RETURN(const SegmentEnd end,
                         reader.Read(path, files_.IdOf(number), extent, pin_and_visit));
  if (!extent.finished) {
    // What was read is about to be served, and may be in the page cache alone.
    RIDGE_ASSIGN_OR_RETURN(const auto file, files_.files().Open(path, FileSystem::Access::kDirect));
    RIDGE_RETURN_IF_ERROR(file->Sync());
    files_.Note(number, {.end = end.offset, .finished = true});
  }
  segment.charge = std::max(end.charge, end.file_bytes);
  segment.reusable = end.file_bytes == options_.segment_bytes;
  Add(number, std::move(segment));
  return absl::OkStatus();
}

void NodeLog::PrepareFiles(size_t writers) {
  // A failure shows again when a writer needs the file.
  while (files_.spares().count() <= writers && room() == DiskRoom::kPlenty &&
         files_.AddSpare().ok()) {
    Measure();
  }
}

void NodeLog::Measure() {
  absl::StatusOr<DiskSpace> space = files_.Space();
  if (space.ok() && gauge_.IsLow(*space) && files_.spares().Trim(gauge_.writers())) {
    space = files_.Space();
  }
  // A disk that cannot even be measured shows itself at the next write.
  if (space.ok()) gauge_.Measured(*space, /*has_spare=*/files_.spares().count() > 0);
}

void NodeLog::Tend(Instant now) {
  bool quiet = false;
  {
    const std::lock_guard lock(mutex_);
    const uint64_t started = files_.started();
    if (std::exchange(started_seen_, started) != started) quiet_since_ = now;
    quiet = now - quiet_since_ >= kKeepSparesFor;
  }
  if (quiet) files_.spares().Trim(gauge_.writers());
  Measure();
}

void NodeLog::Add(uint64_t number, Segment segment) {
  const std::lock_guard lock(mutex_);
  charge_ += segment.charge;
  segments_.emplace(number, std::move(segment));
}

std::optional<NodeLog::Segment> NodeLog::Take(uint64_t number) {
  const std::lock_guard lock(mutex_);
  auto node = segments_.extract(number);
  if (node.empty()) return std::nullopt;
  charge_ -= node.mapped().charge;
  return std::move(node.mapped());
}

void NodeLog::NoteCut(CopyId copy, LogIndex index) {
  const std::lock_guard lock(mutex_);
  cuts_[copy] = index;
}

CopyIndexes NodeLog::UncutPins(const Segment& segment) {
  CopyIndexes pins;
  for (const auto& [copy, index] : segment.pins) {
    if (index > cuts_[copy]) pins.emplace(copy, index);
  }
  return pins;
}

absl::Status NodeLog::Reclaim() {
  std::vector<uint64_t> free;
  {
    const std::lock_guard lock(mutex_);
    for (auto& [number, segment] : segments_) {
      segment.pins = UncutPins(segment);
      if (segment.pins.empty()) free.push_back(number);
    }
  }
  std::map<uint64_t, Segment> taken;
  std::vector<uint64_t> numbers;
  for (const uint64_t number : free) {
    if (std::optional<Segment> segment = Take(number)) {
      taken.emplace(number, *std::move(segment));
      numbers.push_back(number);
    }
  }
  if (taken.empty()) return absl::OkStatus();
  absl::Status status = files_.Strike(numbers);
  if (!status.ok()) {
    for (auto& [number, segment] : taken) Add(number, std::move(segment));
    return status;
  }
  for (const auto& [number, segment] : taken)
    status.Update(files_.Discard(number, segment.reusable));
  return status;
}

std::optional<NodeLog::Overdue> NodeLog::FindOverdue() {
  if (!over_budget()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  for (const auto& [number, segment] : segments_) {
    if (segment.charge > 0) return Overdue{number, UncutPins(segment)};
  }
  return std::nullopt;
}

absl::Status NodeLog::Thin(uint64_t number) {
  // Taken out meanwhile, so that no other thread discards or thins it.
  std::optional<Segment> segment = Take(number);
  if (!segment) return absl::OkStatus();
  CopyIndexes cuts;
  {
    const std::lock_guard lock(mutex_);
    cuts = cuts_;
  }
  absl::Status status = Rewrite(number, cuts);
  segment->reusable = false;
  if (status.ok()) segment->charge = 0;
  Add(number, *std::move(segment));
  return status;
}

absl::Status NodeLog::Rewrite(uint64_t number, const CopyIndexes& cuts) {
  const SegmentId id = files_.IdOf(number);
  const std::string path = files_.PathOf(number);
  Buffer needed;
  const auto keep_needed = [&](CopyId copy, const Entry& entry) {
    const auto cut = cuts.find(copy);
    if (cut == cuts.end() || entry.position.index > cut->second)
      AppendLogRecord(needed, copy, entry);
    return absl::OkStatus();
  };
  RIDGE_RETURN_IF_ERROR(
      SegmentReader(files_.files()).Read(path, id, files_.ExtentOf(number), keep_needed).status());
  // A whole frame satisfies any extent, so the roll is right for the old file and for the new.
  FrameBuilder frame;
  frame.Fill(needed.view(), /*whole=*/true);
  return ReplaceFile(files_.files(), path, frame.Finish(id, 0));
}

}  // namespace ridge
