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
  CopyIndexes pins;
  const auto pin_and_visit = [&](CopyId copy, const Entry& entry) {
    LogIndex& pin = pins[copy];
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
  Extend(number, end.offset, std::vector<std::pair<CopyId, LogIndex>>(pins.begin(), pins.end()));
  Finish(number, std::max(end.charge, end.file_bytes), end.file_bytes == options_.segment_bytes);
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

void NodeLog::Extend(uint64_t number, uint64_t end, FrameContents contents) {
  const std::lock_guard lock(mutex_);
  ledger_.Extend(number, end, contents);
}

void NodeLog::Finish(uint64_t number, uint64_t charge, bool reusable) {
  const std::lock_guard lock(mutex_);
  ledger_.Finish(number, charge, reusable);
}

void NodeLog::NoteCut(CopyId copy, LogIndex index) {
  const std::lock_guard lock(mutex_);
  ledger_.NoteCut(copy, index);
}

void NodeLog::NoteReplaced(CopyId copy, LogIndex index) {
  const std::lock_guard lock(mutex_);
  ledger_.NoteReplaced(copy, index);
}

void NodeLog::Forget(CopyId copy) {
  const std::lock_guard lock(mutex_);
  ledger_.Forget(copy);
}

void NodeLog::Retain(CopyId copy, bool retained) {
  const std::lock_guard lock(mutex_);
  ledger_.Retain(copy, retained);
}

LogIndex NodeLog::LoggedAfter(CopyId copy) {
  const std::lock_guard lock(mutex_);
  return ledger_.LoggedAfter(copy);
}

}  // namespace ridge
