#include "node/log/node_log.h"

#include <fmt/core.h>

namespace ridge {

NodeLog::NodeLog(FileSystem& files, std::string directory, uint64_t disk_id, LogOptions options)
    : options_(options),
      files_(files, std::move(directory), disk_id, options.segment_bytes,
             2 * options.budget_bytes / options.segment_bytes) {}

absl::Status NodeLog::Recover(bool is_new, LogVisitor visit) {
  RIDGE_ASSIGN_OR_RETURN(const std::vector<uint64_t> numbers, files_.Survey(is_new));
  for (const uint64_t number : numbers) {
    if (const absl::Status status = RecoverSegment(number, visit); !status.ok()) {
      return {status.code(),
              fmt::format("cannot recover {}: {}", files_.PathOf(number), MessageOf(status))};
    }
  }
  return Reclaim();
}

absl::Status NodeLog::RecoverSegment(uint64_t number, LogVisitor visit) {
  const std::string path = files_.PathOf(number);
  RIDGE_ASSIGN_OR_RETURN(const std::string bytes, files_.files().Read(path));
  Segment segment{.reusable = bytes.size() == options_.segment_bytes};
  const auto pin_and_visit = [&](CopyId copy, const Entry& entry) {
    segment.pins[copy] = std::max(segment.pins[copy], entry.position.index);
    return visit(copy, entry);
  };
  RIDGE_ASSIGN_OR_RETURN(const SegmentEnd end,
                         ReadSegment(files_.IdOf(number), bytes, pin_and_visit));
  if (!end.sealed) {
    // What was read is about to be served, and may be in the page cache alone.
    RIDGE_ASSIGN_OR_RETURN(const auto file, files_.files().Open(path, FileSystem::Access::kDirect));
    RIDGE_RETURN_IF_ERROR(file->Sync());
    FrameBuilder seal;
    seal.Fill({}, /*last=*/true);
    RIDGE_RETURN_IF_ERROR(file->Write(end.offset, seal.Finish(files_.IdOf(number), end.offset)));
    RIDGE_RETURN_IF_ERROR(file->Sync());
  }
  segment.charge = std::max<uint64_t>(end.charge, bytes.size());
  Add(number, std::move(segment));
  return absl::OkStatus();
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
  std::map<uint64_t, bool> reusable;
  for (const uint64_t number : free) {
    if (const std::optional<Segment> segment = Take(number)) reusable[number] = segment->reusable;
  }
  return files_.Discard(reusable);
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
  RIDGE_ASSIGN_OR_RETURN(const std::string bytes, files_.files().Read(files_.PathOf(number)));
  Buffer needed;
  const auto keep_needed = [&](CopyId copy, const Entry& entry) {
    const auto cut = cuts.find(copy);
    if (cut == cuts.end() || entry.position.index > cut->second)
      AppendLogRecord(needed, copy, entry);
    return absl::OkStatus();
  };
  RIDGE_RETURN_IF_ERROR(ReadSegment(id, bytes, keep_needed).status());
  // The seal is a frame of its own, so that damage to the entries cannot pass for a torn write.
  FrameBuilder frame;
  frame.Fill(needed.view(), /*last=*/false);
  std::string thinned(frame.Finish(id, 0));
  frame.Fill({}, /*last=*/true);
  thinned += frame.Finish(id, thinned.size());
  return ReplaceFile(files_.files(), files_.PathOf(number), thinned);
}

}  // namespace ridge
