#include "node/log_feeder.h"

#include <algorithm>

#include "base/logging.h"
#include "node/log/frame.h"

namespace ridge {
namespace {

constexpr Duration kRescanAfter{5000};

std::span<Follower> FollowersOf(Shard* shard) {
  Primary* primary = shard != nullptr ? shard->replica().primary() : nullptr;
  return primary != nullptr ? primary->followers() : std::span<Follower>();
}

}  // namespace

void LogFeeder::Step() {
  const Instant now = context_.loop.clock().Now();
  if (reading_ || now < retry_at_ || !Plan(now)) return;
  reading_ = true;
  const size_t bytes = std::clamp<size_t>(context_.transit_share() / 16, 1, NodeLog::kScanBytes);
  Offload(
      context_.load_threads,
      [&log = context_.log, pass = pass_, cursor = cursor_, bytes] {
        Piece piece{cursor};
        piece.at_end = log.Scan(pass, piece.cursor, bytes, [&](CopyId copy, const Entry& entry) {
          AppendLogRecord(piece.records, copy, entry);
          return absl::OkStatus();
        });
        return piece;
      },
      context_.loop, [this](const Piece& piece) { Deliver(piece); });
}

bool LogFeeder::Plan(Instant now) {
  const bool begins = pass_.empty();
  const bool patient = !begins && now - waiting_since_.value_or(now) < kPatience;
  CopyIndexes wanted;
  for (const auto& shard : roster_.shards()) {
    if (shard->config().learners.empty() || (!begins && !pass_.contains(shard->copy()))) continue;
    for (const Follower& follower : FollowersOf(shard.get())) {
      const std::optional<LogIndex> after = follower.behind_after();
      if (after && follower.has_room()) {
        LogIndex& lowest = wanted.try_emplace(shard->copy(), *after).first->second;
        lowest = std::min(lowest, *after);
      } else if (after && patient) {
        waiting_since_ = waiting_since_.value_or(now);
        return false;
      }
    }
  }
  // One that has fallen back is served by the next pass.
  for (auto& [copy, after] : wanted) after = std::max(after, pass_[copy]);
  if (begins) cursor_ = {};
  pass_ = std::move(wanted);
  waiting_since_.reset();
  return !pass_.empty();
}

void LogFeeder::Deliver(const Piece& piece) {
  reading_ = false;
  cursor_ = piece.cursor;
  bool taken = false;
  for (Decoder in(piece.records.view()); !in.empty();) {
    Shard* shard = roster_.Find(in.Varint<CopyId>());
    const Entry entry = ReadEntry(in);
    for (Follower& follower : FollowersOf(shard)) taken |= follower.Offer(entry);
  }
  if (!piece.at_end.ok()) {
    Log(Severity::kError, "cannot read the log for learners: {}", MessageOf(piece.at_end.status()));
    retry_at_ = context_.loop.clock().Now() + kRescanAfter;
    // They start from files instead, once a cut has passed what cannot be read.
    for (const auto& [copy, after] : pass_) {
      if (const Shard* shard = roster_.Find(copy))
        context_.log.NoteReplaced(copy, shard->cut_index());
    }
  }
  // At the end it follows the writer, until the learners reach what their primaries have in memory.
  if (!piece.at_end.ok() || (*piece.at_end && !taken)) return pass_.clear();
  Step();
}

}  // namespace ridge
