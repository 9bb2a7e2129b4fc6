#include "node/replication/tail.h"

#include <algorithm>

namespace ridge {

std::optional<LogIndex> ResumePoint(const LogOutline& sender, const LogOutline& receiver) {
  // One primary wrote all of an epoch, so two logs that have it agree up to the shorter run.
  std::optional<LogIndex> shared;
  for (const LogPosition& ours : sender.marks) {
    for (const LogPosition& theirs : receiver.marks) {
      if (ours.epoch != theirs.epoch) continue;
      shared = std::max(shared.value_or(0), std::min(ours.index, theirs.index));
    }
  }
  const LogIndex needed = std::max(sender.committed().index, receiver.committed().index);
  return shared && *shared >= needed ? shared : std::nullopt;
}

LogOutline Tail::Outline() const {
  LogOutline outline{{committed_}};
  for (size_t at = 0; at < held_.size(); ++at) {
    if (at + 1 == held_.size() || held_[at + 1].epoch != held_[at].epoch) {
      outline.marks.push_back({held_[at].epoch, committed_.index + at + 1});
    }
  }
  return outline;
}

bool Tail::Has(LogPosition position) const {
  return position.index >= committed_.index && position.index - committed_.index <= held_.size() &&
         PositionAt(position.index) == position;
}

Entry Tail::At(LogIndex index) const {
  const Held& held = held_[index - committed_.index - 1];
  return {
      {held.epoch, index}, PositionAt(index - 1).epoch, committed_.index, held.time, held.effects};
}

void Tail::Append(Epoch epoch, UnixMs time, std::string effects) {
  bytes_ += held_.emplace_back(Held{epoch, time, std::move(effects)}).bytes();
}

void Tail::TruncateAfter(LogIndex index) {
  for (; committed_.index + held_.size() > index; held_.pop_back()) bytes_ -= held_.back().bytes();
}

void Tail::CommitFirst() {
  committed_ = PositionAt(committed_.index + 1);
  bytes_ -= held_.front().bytes();
  held_.pop_front();
}

}  // namespace ridge
