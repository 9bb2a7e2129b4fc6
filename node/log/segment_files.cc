#include "node/log/segment_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "node/log/disk_gauge.h"

namespace ridge {

SegmentFiles::SegmentFiles(FileSystem& files, std::string directory, uint64_t disk_id,
                           uint64_t segment_bytes, size_t max_spares)
    : files_(files),
      directory_(std::move(directory)),
      disk_id_(disk_id),
      segment_bytes_(segment_bytes),
      max_spares_(max_spares),
      spares_(files, directory_) {}

absl::Status SegmentFiles::MakeRoomToStart() {
  const absl::StatusOr<LogListing> listing = ListLog(files_, directory_);
  if (!listing.ok())
    return absl::IsNotFound(listing.status()) ? absl::OkStatus() : listing.status();
  for (const std::string& path : listing->unfinished) RIDGE_RETURN_IF_ERROR(files_.Remove(path));
  for (const uint64_t number : listing->spares) spares_.Add(number);
  next_number_ = listing->highest_number + 1;
  spares_.MakeRoom(segment_bytes_);
  return absl::OkStatus();
}

absl::StatusOr<Roll> SegmentFiles::Survey(bool is_new) {
  RIDGE_RETURN_IF_ERROR(files_.CreateDirectories(directory_));
  // A process that was killed may have left names that a power cut would still take back.
  RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));
  absl::StatusOr<Roll> roll = ReadRoll(files_, directory_);
  if (absl::IsNotFound(roll.status())) {
    if (!is_new) return absl::DataLossError(roll.status().message());
    roll = Roll();
  }
  RIDGE_ASSIGN_OR_RETURN(roll_, std::move(roll));
  RIDGE_ASSIGN_OR_RETURN(const LogListing listing, ListLog(files_, directory_));
  listing.Complete(roll_);
  return roll_;
}

absl::Status SegmentFiles::AddSpare() {
  const uint64_t number = next_number_++;
  RIDGE_RETURN_IF_ERROR(spares_.Fill(number, segment_bytes_));
  spares_.Add(number);
  return files_.SyncDirectory(directory_);
}

// Nothing means that the segment starts as an empty file, and grows.
absl::StatusOr<std::optional<uint64_t>> SegmentFiles::FindSpare(uint64_t frame_bytes, bool frugal) {
  if (frame_bytes > segment_bytes_) {
    spares_.MakeRoom(frame_bytes);
    // Trying would fill the disk under the cuts, again and again.
    RIDGE_ASSIGN_OR_RETURN(const DiskSpace space, Space());
    if (space.free_bytes >= std::min(frame_bytes, space.total_bytes)) return std::nullopt;
    return absl::ResourceExhaustedError(
        fmt::format("the disk of {} has no room for {} bytes", directory_, frame_bytes));
  }
  // The last spare is the room for a restart.
  if (const std::optional<uint64_t> spare = spares_.Take(frugal ? 1 : 0)) return spare;
  if (frugal) {
    spares_.MakeRoom(frame_bytes + DiskGauge::Margin(segment_bytes_));
    return std::nullopt;
  }
  const uint64_t number = next_number_++;
  RIDGE_RETURN_IF_ERROR(spares_.Fill(number, segment_bytes_));
  return number;
}

absl::StatusOr<SegmentFiles::Opened> SegmentFiles::Create(uint64_t frame_bytes, bool frugal) {
  ++started_;
  RIDGE_ASSIGN_OR_RETURN(const std::optional<uint64_t> spare, FindSpare(frame_bytes, frugal));
  const uint64_t number = next_number_++;
  const std::string path = PathOf(number);
  if (spare) RIDGE_RETURN_IF_ERROR(files_.Rename(SparePath(directory_, *spare), path));
  auto file = files_.Open(path, FileSystem::Access::kDirect);
  const absl::StatusOr<uint64_t> size = file.ok() ? (*file)->Size() : file.status();
  if (size.ok()) return Opened{IdOf(number), *std::move(file), *size};
  files_.Remove(path).IgnoreError();
  return size.status();
}

absl::Status SegmentFiles::Enrol(const Opened& segment) {
  RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));
  Note(segment.id.number, {.file_bytes = segment.filled_bytes});
  return SaveRoll();
}

void SegmentFiles::Note(uint64_t number, Extent extent) {
  const std::lock_guard lock(roll_mutex_);
  roll_[number] = extent;
}

Extent SegmentFiles::ExtentOf(uint64_t number) {
  const std::lock_guard lock(roll_mutex_);
  return roll_.at(number);
}

absl::Status SegmentFiles::Strike(std::span<const uint64_t> numbers) {
  const std::lock_guard lock(roll_mutex_);
  Roll roll = roll_;
  for (const uint64_t number : numbers) roll.erase(number);
  absl::Status status = WriteRoll(files_, directory_, roll);
  if (absl::IsResourceExhausted(status)) {
    spares_.MakeRoom(DiskGauge::Margin(segment_bytes_));
    status = WriteRoll(files_, directory_, roll);
  }
  if (status.ok()) roll_ = std::move(roll);
  return status;
}

absl::Status SegmentFiles::Discard(uint64_t number, bool reusable) {
  if (!reusable || spares_.count() >= max_spares_) return files_.Remove(PathOf(number));
  RIDGE_RETURN_IF_ERROR(files_.Rename(PathOf(number), SparePath(directory_, number)));
  spares_.Add(number);
  return absl::OkStatus();
}

}  // namespace ridge
