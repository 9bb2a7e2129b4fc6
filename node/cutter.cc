#include "node/cutter.h"

#include <algorithm>

#include "base/logging.h"
#include "node/store/cut_writer.h"

namespace ridge {

void Cutter::Tick() {
  const Instant now = context_.loop.clock().Now();
  if (busy_) return;
  const auto ready = std::ranges::find_if(frozen_, [now](const Frozen& each) {
    return each.shard->committed() >= each.cut.position.index && now >= each.retry_at;
  });
  if (ready != frozen_.end()) return Write(ready);
  if (!frozen_.empty() && now - frozen_.back().since < kCommitPatience) return;
  if (!FreeOldestSegment(now)) LimitDirtyMemory(now);
}

bool Cutter::IsFrozen(const Shard& shard) const {
  return std::ranges::find(frozen_, &shard, &Frozen::shard) != frozen_.end();
}

void Cutter::Freeze(Shard& shard, Instant now) {
  frozen_.push_back({&shard, shard.Freeze(), now});
  Tick();
}

// Returns whether it started anything.
bool Cutter::FreeOldestSegment(Instant now) {
  const std::optional<NodeLog::Overdue> overdue = context_.log.FindOverdue();
  bool stuck = false;
  for (const auto& shard : shards_) {
    if (!overdue || !overdue->pins.contains(shard->copy())) continue;
    if (!IsFrozen(*shard) && shard->replica().executed().index >= overdue->pins.at(shard->copy())) {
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

void Cutter::LimitDirtyMemory(Instant now) {
  size_t total = 0;
  size_t most = 0;
  Shard* dirtiest = nullptr;
  for (const auto& shard : shards_) {
    const size_t bytes = shard->keyspace().dirty_bytes();
    total += bytes;
    if (bytes > most && !IsFrozen(*shard)) {
      most = bytes;
      dirtiest = shard.get();
    }
  }
  if (total > context_.max_dirty_bytes && dirtiest != nullptr) Freeze(*dirtiest, now);
}

void Cutter::Write(std::list<Frozen>::iterator frozen) {
  busy_ = true;
  Offload(
      context_.cut_thread,
      [&cut = frozen->cut, &store = frozen->shard->store()] { return WriteCut(cut, store); },
      context_.loop,
      [this, frozen](const absl::Status& status) {
        frozen->shard->set_cut_failure(status);
        if (!status.ok()) return Finish("write a cut", status, frozen->retry_at);
        context_.log.NoteCut(frozen->shard->copy(), frozen->cut.position.index);
        frozen->shard->Thaw(frozen->cut);
        frozen_.erase(frozen);
        busy_ = false;
        Tick();
      });
}

void Cutter::Finish(std::string_view what, const absl::Status& status, Instant& retry_at) {
  if (!status.ok()) {
    Log(Severity::kError, "cannot {}, and will try again: {}", what, MessageOf(status));
    retry_at = context_.loop.clock().Now() + kRetryAfter;
  }
  busy_ = false;
  Tick();
}

}  // namespace ridge
