#include "node/cutter.h"

#include <algorithm>

#include "base/logging.h"
#include "node/store/cut_writer.h"

namespace ridge {

absl::Status StoreCut(const Cut& cut, const Shard& shard, NodeLog& log) {
  RIDGE_RETURN_IF_ERROR(WriteCut(cut, shard.store()));
  log.NoteCut(shard.copy(), cut.position.index);
  return absl::OkStatus();
}

void Cutter::ShardsChanged() {
  std::erase_if(frozen_, [this](const Frozen& each) {
    return !each.writing && std::ranges::count(shards_, each.shard) == 0;
  });
  const auto address = [](const auto& shard) -> const Shard* { return shard.get(); };
  if (std::ranges::equal(shards_, settling_, {}, address, &Settling::shard)) return;
  settling_.clear();
  const Instant now = context_.loop.clock().Now();
  for (const auto& shard : shards_) settling_.push_back({.shard = shard.get(), .since = now});
}

void Cutter::Tick() {
  const Instant now = context_.loop.clock().Now();
  if (busy_) return;
  const auto ready = std::ranges::find_if(frozen_, [now](const Frozen& each) {
    return each.shard->committed() >= each.cut.position.index && now >= each.retry_at;
  });
  if (ready != frozen_.end()) return Write(ready);
  if (!frozen_.empty() && now - frozen_.back().since < kCommitPatience) return;
  if (!FreeOldestSegment(now) && !LimitDirtyMemory(now)) Settle(now);
}

bool Cutter::IsFrozen(const Shard& shard) const {
  return std::ranges::any_of(frozen_,
                             [&](const Frozen& each) { return each.shard.get() == &shard; });
}

void Cutter::Freeze(Shard& shard, Instant now) {
  frozen_.push_back({shard.shared_from_this(), shard.Freeze(), now});
  Tick();
}

// Returns whether it started anything.
bool Cutter::FreeOldestSegment(Instant now) {
  const std::optional<NodeLog::Overdue> overdue = context_.log.FindOverdue();
  bool stuck = false;
  for (const auto& shard : shards_) {
    if (!overdue || !overdue->pins.contains(shard->copy())) continue;
    if (!shard->down() && !IsFrozen(*shard) &&
        shard->executed().index >= overdue->pins.at(shard->copy())) {
      Freeze(*shard, now);
      return true;
    }
    stuck = true;
  }
  stuck_since_ = stuck ? std::optional(stuck_since_.value_or(now)) : std::nullopt;

  const bool free = overdue && overdue->pins.empty();
  if (now < free_retry_at_) return false;
  if (!free && (!stuck || now - *stuck_since_ < kThinAfter)) return false;
  busy_ = true;
  Offload(
      context_.cut_thread,
      [&log = context_.log, free, number = overdue->number] {
        return free ? log.Reclaim() : log.Thin(number);
      },
      context_.loop,
      [this](const absl::Status& status) { Finish("free a log segment", status, free_retry_at_); });
  return true;
}

// Returns whether it started a cut.
bool Cutter::LimitDirtyMemory(Instant now) {
  size_t total = 0;
  size_t most = 0;
  Shard* dirtiest = nullptr;
  for (const auto& shard : shards_) {
    const size_t bytes = shard->keyspace().usage().dirty;
    total += bytes;
    if (bytes > most && !IsFrozen(*shard)) {
      most = bytes;
      dirtiest = shard.get();
    }
  }
  // Sorting a cut takes more memory than small records do, so no one shard may have it all.
  const size_t limit = std::min(context_.max_dirty_bytes, cache_.dirty_limit());
  if (dirtiest == nullptr || (total <= limit && most <= cache_.dirty_limit() / 4)) return false;
  Freeze(*dirtiest, now);
  return true;
}

void Cutter::Settle(Instant now) {
  for (size_t at = 0; at < shards_.size(); ++at) {
    Shard& shard = *shards_[at];
    Settling& settling = settling_[at];
    const LogIndex executed = shard.executed().index;
    const bool wrote = std::exchange(settling.executed, executed) != executed;
    if (executed == shard.cut_index() || (wrote && !shard.keyspace().HasDeletions())) {
      settling.since = now;
    } else if (now - settling.since >= kSettleAfter && !shard.Stuck() && !IsFrozen(shard)) {
      settling.since = now;
      return Freeze(shard, now);
    }
  }
}

void Cutter::Write(std::list<Frozen>::iterator frozen) {
  busy_ = frozen->writing = true;
  Offload(
      context_.cut_thread,
      [&cut = frozen->cut, &shard = *frozen->shard, &log = context_.log] {
        absl::Status status = StoreCut(cut, shard, log);
        // What this fails to free is tried again, and reported, once the log is over its budget.
        if (status.ok()) log.Reclaim().IgnoreError();
        return status;
      },
      context_.loop,
      [this, frozen](const absl::Status& status) {
        frozen->shard->NoteCutOutcome(status);
        frozen->writing = false;
        if (!status.ok()) {
          Finish("write a cut", status, frozen->retry_at);
          return ShardsChanged();  // It may have been given up meanwhile.
        }
        frozen->shard->Thaw(frozen->cut);
        frozen_.erase(frozen);
        busy_ = false;
        Tick();
      });
}

void Cutter::Finish(std::string_view what, const absl::Status& status, Instant& retry_at) {
  if (!status.ok()) {
    const Instant now = context_.loop.clock().Now();
    if (now >= next_complaint_ && !absl::IsCancelled(status)) {
      Log(Severity::kError, "cannot {}, and will keep trying: {}", what, MessageOf(status));
      next_complaint_ = now + kComplainEvery;
    }
    // Damage does not mend by itself, and each try writes a whole cut.
    retry_at = now + (absl::IsDataLoss(status) ? kComplainEvery : kRetryAfter);
  }
  busy_ = false;
  Tick();
}

}  // namespace ridge
