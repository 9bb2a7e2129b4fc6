#include "node/replication/tail.h"

#include <algorithm>

namespace ridge {

// One primary wrote all of an epoch, so two logs that have it agree up to the shorter run.
bool Tail::Has(LogPosition position) const {
  const auto mark = std::find_if(marks_.rbegin(), marks_.rend(), [&](const LogPosition& each) {
    return each.epoch == position.epoch;
  });
  return position.index == 0 || (mark != marks_.rend() && position.index <= mark->index);
}

std::optional<LogIndex> Tail::SharedWith(const LogOutline& other) const {
  LogIndex shared = 0;
  for (const LogPosition& theirs : other.marks) {
    const auto ours = std::ranges::find(marks_, theirs.epoch, &LogPosition::epoch);
    if (ours != marks_.end()) shared = std::max(shared, std::min(ours->index, theirs.index));
  }
  return shared >= other.committed ? std::optional(shared) : std::nullopt;
}

LogPosition Tail::PositionAt(LogIndex index) const {
  auto mark = marks_.end() - 1;
  while (mark != marks_.begin() && (mark - 1)->index >= index) --mark;
  return {mark->epoch, index};
}

Entry Tail::At(LogIndex index) const {
  const Held& held = held_[index - held_after() - 1];
  return {PositionAt(index), PositionAt(index - 1).epoch, committed_.index, held.time,
          held.effects};
}

void Tail::Append(Epoch epoch, UnixMs time, std::string effects) {
  if (epoch != last().epoch) marks_.push_back({epoch, last().index});
  ++marks_.back().index;
  bytes_ += held_.emplace_back(Held{time, std::move(effects)}).bytes();
}

void Tail::TruncateAfter(LogIndex index) {
  while (last().index > index) {
    bytes_ -= held_.back().bytes();
    held_.pop_back();
    --marks_.back().index;
    if (marks_.size() > 1 && marks_.end()[-2].index == last().index) marks_.pop_back();
  }
}

void Tail::CommitFirst(size_t keep_bytes) {
  const size_t bytes = held_[committed_.index - held_after()].bytes();
  bytes_ -= bytes;
  committed_bytes_ += bytes;
  committed_ = PositionAt(committed_.index + 1);
  Release(keep_bytes);
  // What is held needs the epoch of the entry before it.
  while (marks_.size() > kMaxOldMarks && marks_[kMaxOldMarks].index <= held_after()) {
    marks_.erase(marks_.begin());
    known_after_ = std::max(known_after_, marks_.front().index);
  }
}

void Tail::Release(size_t keep_bytes) {
  for (; committed_bytes_ > keep_bytes; held_.pop_front())
    committed_bytes_ -= held_.front().bytes();
}

}  // namespace ridge
