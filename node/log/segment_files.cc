#include "node/log/segment_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

namespace ridge {

SegmentFiles::SegmentFiles(FileSystem& files, std::string directory, uint64_t disk_id,
                           uint64_t segment_bytes, size_t max_spares)
    : files_(files),
      directory_(std::move(directory)),
      disk_id_(disk_id),
      segment_bytes_(segment_bytes),
      max_spares_(max_spares) {}

std::string SegmentFiles::PathOf(uint64_t number) const {
  return fmt::format("{}/{:012}.log", directory_, number);
}

std::string SegmentFiles::SparePathOf(uint64_t number) const {
  return fmt::format("{}/{:012}.spare", directory_, number);
}

uint64_t SegmentFiles::NextNumber() {
  const std::lock_guard lock(mutex_);
  return next_number_++;
}

absl::StatusOr<std::vector<uint64_t>> SegmentFiles::Survey() {
  RIDGE_RETURN_IF_ERROR(files_.CreateDirectories(directory_));
  // A process that was killed may have left names that a power cut would still take back.
  RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));
  RIDGE_ASSIGN_OR_RETURN(const std::vector<std::string> names, files_.List(directory_));
  std::vector<uint64_t> segments;
  for (const std::string& name : names) {
    uint64_t number = 0;
    const std::string_view kind =
        std::from_chars(name.data(), name.data() + name.size(), number).ptr;
    next_number_ = std::max(next_number_, number + 1);
    if (kind == ".log") segments.push_back(number);
    if (kind == ".spare") spares_.push_back(number);
    if (kind.ends_with(".tmp")) RIDGE_RETURN_IF_ERROR(files_.Remove(directory_ + "/" + name));
  }
  std::ranges::sort(segments);
  return segments;
}

absl::StatusOr<uint64_t> SegmentFiles::FillSpare() {
  // Small writes, so that the log's own syncs do not queue behind them.
  alignas(kBlockBytes) static char zeros[size_t{256} << 10];
  const uint64_t number = NextNumber();
  const std::string unfinished = SparePathOf(number) + ".tmp";
  RIDGE_ASSIGN_OR_RETURN(const auto file, files_.Open(unfinished, FileSystem::Access::kDirect));
  absl::Status status;
  for (uint64_t at = 0; at < segment_bytes_ && status.ok(); at += sizeof zeros) {
    status = file->Write(at, {zeros, std::min(sizeof zeros, segment_bytes_ - at)});
  }
  if (status.ok()) status = file->Sync();
  if (status.ok()) status = files_.Rename(unfinished, SparePathOf(number));
  if (status.ok()) return number;
  files_.Remove(unfinished).IgnoreError();
  return status;
}

absl::StatusOr<SegmentFiles::Opened> SegmentFiles::Create() {
  std::optional<uint64_t> spare;
  if (const std::lock_guard lock(mutex_); !spares_.empty()) {
    spare = spares_.back();
    spares_.pop_back();
  }
  if (!spare) {
    RIDGE_ASSIGN_OR_RETURN(spare, FillSpare());
  }
  const uint64_t number = NextNumber();
  RIDGE_RETURN_IF_ERROR(files_.Rename(SparePathOf(*spare), PathOf(number)));
  RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));
  RIDGE_ASSIGN_OR_RETURN(auto file, files_.Open(PathOf(number), FileSystem::Access::kDirect));
  return Opened{IdOf(number), std::move(file)};
}

absl::Status SegmentFiles::PrepareSpare() {
  if (const std::lock_guard lock(mutex_); !spares_.empty()) return absl::OkStatus();
  RIDGE_ASSIGN_OR_RETURN(const uint64_t number, FillSpare());
  const std::lock_guard lock(mutex_);
  spares_.push_back(number);
  return absl::OkStatus();
}

absl::Status SegmentFiles::Discard(uint64_t number, bool reusable) {
  if (const std::lock_guard lock(mutex_); spares_.size() >= max_spares_) reusable = false;
  if (!reusable) return files_.Remove(PathOf(number));
  RIDGE_RETURN_IF_ERROR(files_.Rename(PathOf(number), SparePathOf(number)));
  const std::lock_guard lock(mutex_);
  spares_.push_back(number);
  return absl::OkStatus();
}

}  // namespace ridge
