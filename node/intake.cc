#include "node/intake.h"

#include <fmt/core.h>

namespace ridge {

bool Intake::LogHasRoom() const {
  return context_.log.room() != DiskRoom::kNone && !context_.log.overfull();
}

void Intake::Refresh() {
  disk_ = context_.log.room();
  takes_any_ = LogHasRoom() && cache_.backlog() < 1;
  // A write is in the log and in the store at once.
  const size_t fitting = std::max<size_t>(context_.log.gauge().headroom() / 2, kSmallBytes);
  max_growth_ = disk_ == DiskRoom::kPlenty ? fitting : 0;

  const auto limit = static_cast<int64_t>(context_.transit_share());
  if (room_ > limit / 2) return;
  room_ = limit;
  for (const auto& shard : shards_) {
    if (shard->Serving() && !shard->Stuck()) Took(shard->uncommitted_bytes());
  }
}

std::optional<std::string> Intake::ErrorFor(const Shard& shard, bool writes, size_t growth) const {
  if (shard.down() || (writes && !shard.trouble().ok())) {
    return shard.HasStandIn() ? std::nullopt : std::optional(StoreError(shard, shard.trouble()));
  }
  if (!writes || (disk_ != DiskRoom::kNone && growth <= max_growth_)) return std::nullopt;
  if (disk_ != DiskRoom::kPlenty && shard.HasStandIn()) return std::nullopt;
  return fmt::format(
      "NOSPACE the command was not applied: {}; writes resume when there is room",
      disk_ == DiskRoom::kPlenty
          ? fmt::format("the disk has room for one of {} MiB at most", max_growth_ >> 20)
          : context_.log.trouble());
}

std::string Intake::ProblemOf(const Shard& shard) const {
  if (shard.down()) return "it is down: " + MessageOf(shard.trouble());
  if (!shard.trouble().ok()) return "its cuts fail: " + MessageOf(shard.trouble());
  if (context_.log.room() != DiskRoom::kPlenty) return context_.log.trouble();
  return context_.log.overfull() ? "the log is full, and waits for cuts" : "";
}

std::string StoreError(const Shard& shard, const absl::Status& status) {
  const ShardConfig& config = shard.config();
  return fmt::format("{} the command was not applied: shard {} (slots {} to {}): {}",
                     absl::IsResourceExhausted(status) ? "NOSPACE" : "IOERR",
                     static_cast<uint32_t>(config.id), config.slots.first, config.slots.last,
                     MessageOf(status));
}

}  // namespace ridge
