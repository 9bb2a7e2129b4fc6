// The part of NodeLog that discards and thins segments.

#include "node/log/node_log.h"

namespace ridge {
namespace {

// A Scan takes whole frames, so those of a thinned segment stay small.
constexpr size_t kThinnedFrameBytes = size_t{256} << 10;
// A thinned segment counts as at least this fraction of a whole one, which bounds their number.
constexpr uint64_t kMostThinnedPerSegment = 16;

}  // namespace

SegmentLedger::Limits NodeLog::Limits() const {
  const uint64_t headroom = room() == DiskRoom::kPlenty ? gauge_.headroom() : 0;
  return {std::min(options_.budget_bytes, headroom),
          std::min(kHeldBudgets * options_.budget_bytes, headroom)};
}

std::optional<NodeLog::Overdue> NodeLog::FindOverdue() {
  const std::lock_guard lock(mutex_);
  const SegmentLedger::Chores chores = ledger_.FindChores(Limits());
  if (!chores.discard.empty()) return Overdue{chores.discard.front()};
  if (chores.thin) return Overdue{*chores.thin};
  const std::optional<uint64_t> oldest = over_budget() ? ledger_.OldestCharged() : std::nullopt;
  if (!oldest) return std::nullopt;
  return Overdue{*oldest, ledger_.UncutPins(*oldest)};
}

absl::Status NodeLog::Reclaim() {
  std::unique_lock lock(mutex_);
  ledger_.Review();
  const SegmentLedger::Chores chores = ledger_.FindChores(Limits());
  std::vector<SegmentLedger::Leaving> leaving;
  leaving.reserve(chores.discard.size());
  for (const uint64_t number : chores.discard) leaving.push_back(ledger_.StartDiscarding(number));
  lock.unlock();
  if (!leaving.empty()) RIDGE_RETURN_IF_ERROR(Discard(leaving));
  return chores.thin ? Thin(*chores.thin) : absl::OkStatus();
}

absl::Status NodeLog::Discard(const std::vector<SegmentLedger::Leaving>& segments) {
  std::vector<uint64_t> numbers(segments.size());
  std::ranges::transform(segments, numbers.begin(), &SegmentLedger::Leaving::number);
  absl::Status status = files_.Strike(numbers);
  {
    // Before their files change, so that a Scan can tell that from damage.
    const std::lock_guard lock(mutex_);
    for (const uint64_t number : numbers) ledger_.EndDiscarding(number, /*gone=*/status.ok());
  }
  RIDGE_RETURN_IF_ERROR(status);
  for (const auto& [number, reusable] : segments) status.Update(files_.Discard(number, reusable));
  return status;
}

absl::Status NodeLog::Thin(uint64_t number) {
  std::unique_lock lock(mutex_);
  const std::optional<CopyIndexes> keep_after = ledger_.StartThinning(number, Limits());
  if (!keep_after) return absl::OkStatus();
  lock.unlock();
  const absl::StatusOr<uint64_t> bytes = Rewrite(number, *keep_after);
  const uint64_t least = options_.segment_bytes / kMostThinnedPerSegment;
  lock.lock();
  ledger_.EndThinning(number, bytes.ok() ? std::optional(std::max(*bytes, least)) : std::nullopt);
  return bytes.status();
}

// Returns the size of the new file.
absl::StatusOr<uint64_t> NodeLog::Rewrite(uint64_t number, const CopyIndexes& keep_after) {
  const SegmentId id = files_.IdOf(number);
  const std::string path = files_.PathOf(number);
  Buffer payload;
  FrameBuilder frame;
  Buffer file;
  const auto end_frame = [&](uint16_t flags) {
    frame.Fill(payload.view(), flags);
    file.Append(frame.Finish(id, file.size()));
    payload.Clear();
  };
  const auto keep_needed = [&](CopyId copy, const Entry& entry) {
    const auto after = keep_after.find(copy);
    if (after == keep_after.end() || entry.position.index <= after->second) return absl::OkStatus();
    if (payload.size() >= kThinnedFrameBytes) end_frame(FrameHeader::kNotLast);
    AppendLogRecord(payload, copy, entry);
    return absl::OkStatus();
  };
  RIDGE_RETURN_IF_ERROR(
      SegmentReader(files_.files()).Read(path, id, files_.ExtentOf(number), keep_needed).status());
  // These frames say where they end, so the roll is right for the old file and for the new.
  end_frame(FrameHeader::kLast);
  {
    const std::lock_guard lock(mutex_);
    ledger_.StartReplacing(number);
  }
  RIDGE_RETURN_IF_ERROR(ReplaceFile(files_.files(), path, file.view()));
  return file.size();
}

}  // namespace ridge
