#include "node/log/spares.h"

#include <algorithm>

#include "node/log/roll.h"

namespace ridge {

absl::Status Spares::Fill(uint64_t number, uint64_t bytes) {
  // Small writes, so that the log's own syncs do not queue behind them.
  alignas(kBlockBytes) static char zeros[size_t{256} << 10];
  const std::string path = SparePath(directory_, number);
  const std::string unfinished = path + ".tmp";
  RIDGE_ASSIGN_OR_RETURN(const auto file, files_.Open(unfinished, FileSystem::Access::kDirect));
  absl::Status status;
  for (uint64_t at = 0; at < bytes && status.ok(); at += sizeof zeros) {
    status = file->Write(at, {zeros, std::min(sizeof zeros, bytes - at)});
  }
  if (status.ok()) status = file->Sync();
  if (status.ok()) status = files_.Rename(unfinished, path);
  if (!status.ok()) files_.Remove(unfinished).IgnoreError();
  return status;
}

void Spares::Add(uint64_t number) {
  const std::lock_guard lock(mutex_);
  numbers_.push_back(number);
  ++count_;
}

std::optional<uint64_t> Spares::Take(size_t keep) {
  const std::lock_guard lock(mutex_);
  if (numbers_.size() <= keep) return std::nullopt;
  const uint64_t number = numbers_.back();
  numbers_.pop_back();
  --count_;
  return number;
}

bool Spares::RemoveOne(size_t keep) {
  const std::optional<uint64_t> number = Take(keep);
  // One that cannot be removed is found again at the next start.
  if (number) files_.Remove(SparePath(directory_, *number)).IgnoreError();
  return number.has_value();
}

bool Spares::Trim(size_t keep) {
  bool removed = false;
  while (RemoveOne(keep)) removed = true;
  return removed;
}

void Spares::MakeRoom(uint64_t bytes) {
  while (true) {
    const absl::StatusOr<DiskSpace> space = files_.Space(directory_);
    if (!space.ok() || space->free_bytes >= std::min(bytes, space->total_bytes)) return;
    if (!RemoveOne(0)) return;
  }
}

}  // namespace ridge
