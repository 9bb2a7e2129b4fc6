#include "node/group_commit.h"

#include "base/logging.h"

namespace ridge {

GroupCommit::GroupCommit(const WorkerContext& context)
    : context_(context), writer_(context.log), flush_(context.loop, [this] { Flush(); }) {}

void GroupCommit::Append(Shard& shard, const Entry& entry) {
  AppendLogRecord(next_.payload, shard.copy(), entry);
  next_.contents.emplace_back(shard.copy(), entry.position.index);
  next_.positions.emplace_back(&shard, entry.position);
  flush_.Request();
}

void GroupCommit::SealWithNextWrite(Shard& shard) {
  opened_.push_back(&shard);
  flush_.Request();
}

void GroupCommit::Tick() {
  // Damage to the last frame looks like a torn write, so an empty frame follows a pause's last.
  if (!std::exchange(wrote_since_tick_, false) && ends_with_entries_ && !writing_) Write();
}

void GroupCommit::Flush() {
  if (writing_ || paused_) return;
  for (Shard* shard : opened_) shard->Seal();
  opened_.clear();
  if (!next_.payload.empty()) Write();
}

void GroupCommit::Write() {
  std::swap(written_, next_);
  writing_ = wrote_since_tick_ = true;
  ends_with_entries_ = !written_.payload.empty();
  Offload(
      context_.log_thread,
      [this] { return writer_.Write(written_.payload.view(), written_.contents); }, context_.loop,
      [this](const absl::Status& status) { Written(status); });
}

void GroupCommit::Written(const absl::Status& status) {
  if (!status.ok()) return context_.on_failure(status);  // `writing_` stays set: no write follows.
  writing_ = false;
  for (const auto& [shard, position] : written_.positions) shard->replica().LogSynced(position);
  written_.payload.Clear();
  written_.contents.clear();
  written_.positions.clear();
  if (!std::exchange(wanted_spare_, writer_.WantsSpare()) && wanted_spare_) PrepareSpare();
  flush_.Request();
}

void GroupCommit::PrepareSpare() {
  context_.cut_thread.Post([&files = context_.log.files()] {
    const absl::Status status = files.PrepareSpare();
    if (!status.ok()) Log(Severity::kWarning, "cannot prepare a log file: {}", MessageOf(status));
  });
}

}  // namespace ridge
