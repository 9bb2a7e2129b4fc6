#include "node/log/segment_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>

#include "base/envelope.h"

namespace ridge {
namespace {

constexpr std::string_view kRollKind = "ridge-roll";
constexpr int kRollVersion = 1;

}  // namespace

SegmentFiles::SegmentFiles(FileSystem& files, std::string directory, uint64_t disk_id,
                           uint64_t segment_bytes, size_t max_spares)
    : files_(files),
      directory_(std::move(directory)),
      disk_id_(disk_id),
      segment_bytes_(segment_bytes),
      max_spares_(max_spares) {}

std::string SegmentFiles::PathOf(uint64_t number) const {
  return fmt::format("{}/{:012}.wal", directory_, number);
}

std::string SegmentFiles::SparePathOf(uint64_t number) const {
  return fmt::format("{}/{:012}.spare", directory_, number);
}

uint64_t SegmentFiles::NextNumber() {
  const std::lock_guard lock(mutex_);
  return next_number_++;
}

absl::StatusOr<std::vector<uint64_t>> SegmentFiles::Survey(bool is_new) {
  RIDGE_RETURN_IF_ERROR(files_.CreateDirectories(directory_));
  // A process that was killed may have left names that a power cut would still take back.
  RIDGE_RETURN_IF_ERROR(files_.SyncDirectory(directory_));
  RIDGE_ASSIGN_OR_RETURN(const std::vector<std::string> names, files_.List(directory_));
  for (const std::string& name : names) {
    uint64_t number = 0;
    const std::string_view kind =
        std::from_chars(name.data(), name.data() + name.size(), number).ptr;
    next_number_ = std::max(next_number_, number + 1);
    if (kind == ".wal") roll_.insert(number);
    if (kind == ".spare") spares_.push_back(number);
    if (kind.ends_with(".tmp")) RIDGE_RETURN_IF_ERROR(files_.Remove(directory_ + "/" + name));
  }
  RIDGE_RETURN_IF_ERROR(CheckRoll(is_new));
  RIDGE_RETURN_IF_ERROR(WriteRoll());
  return std::vector(roll_.begin(), roll_.end());
}

// A segment that is not on the roll was about to be used or discarded, and does no harm.
absl::Status SegmentFiles::CheckRoll(bool is_new) {
  const absl::StatusOr<std::string> text = files_.Read(RollPath());
  if (!text.ok())
    return is_new && absl::IsNotFound(text.status()) ? absl::OkStatus() : text.status();
  RIDGE_ASSIGN_OR_RETURN(const std::string_view body,
                         OpenEnvelope(kRollKind, kRollVersion, *text, RollPath()));
  std::istringstream numbers{std::string(body)};
  for (uint64_t number = 0; numbers >> number;) {
    if (roll_.contains(number)) continue;
    return absl::DataLossError(
        fmt::format("{} is missing, and may hold acknowledged writes; restore it", PathOf(number)));
  }
  return absl::OkStatus();
}

absl::Status SegmentFiles::WriteRoll() {
  const std::string body = fmt::format("{}\n", fmt::join(roll_, "\n"));
  return ReplaceFile(files_, RollPath(), WrapInEnvelope(kRollKind, kRollVersion, body));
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
  const std::lock_guard lock(roll_mutex_);
  roll_.insert(number);
  RIDGE_RETURN_IF_ERROR(WriteRoll());
  return Opened{IdOf(number), std::move(file)};
}

absl::Status SegmentFiles::PrepareSpare() {
  if (const std::lock_guard lock(mutex_); !spares_.empty()) return absl::OkStatus();
  RIDGE_ASSIGN_OR_RETURN(const uint64_t number, FillSpare());
  const std::lock_guard lock(mutex_);
  spares_.push_back(number);
  return absl::OkStatus();
}

absl::Status SegmentFiles::Discard(const std::map<uint64_t, bool>& segments) {
  if (const std::lock_guard lock(roll_mutex_); !segments.empty()) {
    for (const auto& [number, reusable] : segments) roll_.erase(number);
    RIDGE_RETURN_IF_ERROR(WriteRoll());
  }
  absl::Status status;
  for (const auto& [number, reusable] : segments) status.Update(Recycle(number, reusable));
  return status;
}

absl::Status SegmentFiles::Recycle(uint64_t number, bool reusable) {
  if (const std::lock_guard lock(mutex_); spares_.size() >= max_spares_) reusable = false;
  if (!reusable) return files_.Remove(PathOf(number));
  RIDGE_RETURN_IF_ERROR(files_.Rename(PathOf(number), SparePathOf(number)));
  const std::lock_guard lock(mutex_);
  spares_.push_back(number);
  return absl::OkStatus();
}

}  // namespace ridge
