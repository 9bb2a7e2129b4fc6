#include "node/group_commit.h"

#include <algorithm>

#include "base/logging.h"

namespace ridge {

GroupCommit::GroupCommit(const WorkerContext& context)
    : context_(context), writer_(context.log), flush_(context.loop, [this] { Flush(); }) {}

void GroupCommit::Append(Shard& shard, const Entry& entry) {
  AppendLogRecord(next_.payload, shard.copy(), entry);
  next_.contents.emplace_back(shard.copy(), entry.position.index);
  next_.positions.emplace_back(shard.shared_from_this(), entry.position);
  flush_.Request();
}

void GroupCommit::SealWithNextWrite(Shard& shard) {
  opened_.push_back(shard.shared_from_this());
  flush_.Request();
}

void GroupCommit::Tick() {
  const Instant now = context_.loop.clock().Now();
  if (now >= retry_at_) Attempt();
  if (now >= tend_at_) Tend(now);
  // Damage to the last frame looks like a torn write, so an empty frame follows a pause's last.
  if (!std::exchange(wrote_since_tick_, false) && ends_with_entries_ && !writing_) Write();
}

// The task that it posts makes the next turn come, so the loop never idles while a frame waits.
bool GroupCommit::GathersMore() {
  if (gathering_) return true;
  size_t bytes = next_.payload.size();
  for (const auto& shard : opened_) {
    bytes += std::max(shard->keyspace().open_bytes(),
                      shard->held_answers() * FrameGathering::kBytesPerAnswer);
  }
  if (!gathered_.Waits(bytes, context_.loop.clock().Now())) return false;
  gathering_ = true;
  context_.loop.Post([this] {
    gathering_ = false;
    flush_.Request();
  });
  return true;
}

void GroupCommit::Flush() {
  if (writing_ || paused_ || GathersMore()) return;
  for (const auto& shard : opened_) shard->Seal();
  opened_.clear();
  if (!next_.payload.empty()) Write();
}

void GroupCommit::Write() {
  std::swap(written_, next_);
  writing_ = wrote_since_tick_ = true;
  ends_with_entries_ = !written_.payload.empty();
  Attempt();
}

void GroupCommit::Attempt() {
  retry_at_ = kNever;
  Offload(
      context_.log_thread,
      [this] { return writer_.Write(written_.payload.view(), written_.contents); }, context_.loop,
      [this](const absl::Status& status) { Written(status); });
}

void GroupCommit::Written(const absl::Status& status) {
  failing_ = !status.ok();
  if (failing_) {
    retry_at_ = context_.loop.clock().Now() + kRetryAfter;
    return;
  }
  writing_ = false;
  for (const auto& [shard, position] : written_.positions) shard->replica().LogSynced(position);
  written_.payload.Clear();
  written_.contents.clear();
  written_.positions.clear();
  PrepareSpare();
  flush_.Request();
}

void GroupCommit::Tend(Instant now) {
  tend_at_ = kNever;
  context_.log_thread.Post([this, now] {
    writer_.Tend(now);
    context_.loop.Post([this, now] { tend_at_ = now + kTendEvery; });
  });
  PrepareSpare();
}

void GroupCommit::PrepareSpare() {
  if (!context_.log.WantsSpare() || context_.loop.clock().Now() < prepare_spare_at_) return;
  prepare_spare_at_ = kNever;
  Offload(
      context_.cut_thread,
      [&log = context_.log] {
        return log.WantsSpare() ? log.files().AddSpare() : absl::OkStatus();
      },
      context_.loop,
      [this](const absl::Status& status) {
        if (!std::exchange(spare_failed_, !status.ok()) && spare_failed_) {
          Log(Severity::kWarning, "cannot prepare a log file: {}", MessageOf(status));
        }
        prepare_spare_at_ =
            spare_failed_ ? context_.loop.clock().Now() + kRetrySpareAfter : Instant();
      });
}

}  // namespace ridge
