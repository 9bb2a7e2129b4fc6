#include "node/log/segment_ledger.h"

#include <algorithm>

namespace ridge {
namespace {

using Need = SegmentLedger::Need;

constexpr LogIndex kEveryIndex = UINT64_MAX;

bool IsSettled(const SegmentLedger::Segment& segment) { return !segment.open && !segment.busy; }

// A free segment counts until it has gone, so a log that cannot discard stops growing.
bool IsCharged(const SegmentLedger::Segment& segment) {
  return IsSettled(segment) && !segment.thinned &&
         (segment.need == Need::kUncut || segment.need == Need::kNone);
}

bool IsThinnedForNeed(const SegmentLedger::Segment& segment) {
  return segment.thinned && segment.need >= Need::kHeld;
}

}  // namespace

LogIndex SegmentLedger::Copy::HeldAfter() const {
  const auto oldest = holds.lower_bound(floor);
  return std::min(cut.value_or(0), oldest == holds.end() ? kEveryIndex : *oldest);
}

const SegmentLedger::Copy& SegmentLedger::CopyOf(CopyId copy) const {
  static const Copy unknown;
  const auto found = copies_.find(copy);
  return found == copies_.end() ? unknown : found->second;
}

void SegmentLedger::Extend(uint64_t number, uint64_t end, FrameContents contents) {
  Segment& segment = segments_[number];
  segment.end = end;
  for (const auto& [copy, index] : contents) {
    LogIndex& pin = segment.pins[copy];
    pin = std::max(pin, index);
  }
}

void SegmentLedger::Finish(uint64_t number, uint64_t charge, bool reusable) {
  Segment& segment = segments_[number];
  segment.open = false;
  segment.charge = charge;
  segment.reusable = reusable;
  Recount();
}

void SegmentLedger::NoteCut(CopyId copy, LogIndex index) {
  Copy& state = copies_[copy];
  if (!state.cut) state.floor = index;
  if (state.cut != kEveryIndex) state.cut = index;
}

void SegmentLedger::NoteReplaced(CopyId copy, LogIndex index) {
  NoteCut(copy, index);
  GiveUp(copy, index);
  review_due_ = true;
}

void SegmentLedger::Forget(CopyId copy) { NoteReplaced(copy, kEveryIndex); }

void SegmentLedger::Retain(CopyId copy, bool retained) {
  if (std::exchange(copies_[copy].retained, retained) != retained) review_due_ = true;
}

LogIndex SegmentLedger::Hold(CopyId copy) {
  Copy& state = copies_[copy];
  return *state.holds.insert(state.cut.value_or(0));
}

void SegmentLedger::Release(CopyId copy, LogIndex after) {
  std::multiset<LogIndex>& holds = copies_.at(copy).holds;
  holds.erase(holds.find(after));
  review_due_ = true;
}

Need SegmentLedger::NeedOf(const Segment& segment) const {
  Need need = Need::kNone;
  for (const auto& [copy, index] : segment.pins) {
    const Copy& state = CopyOf(copy);
    if (index > state.cut.value_or(0)) return Need::kUncut;
    if (index > state.HeldAfter()) need = Need::kHeld;
    if (state.retained && index > state.floor) need = std::max(need, Need::kRetained);
  }
  return need;
}

void SegmentLedger::Review() {
  review_due_ = false;
  for (auto& [number, segment] : segments_) {
    if (!segment.open) segment.need = NeedOf(segment);
  }
  Recount();
}

void SegmentLedger::Recount() {
  uint64_t charge = 0;
  for (const auto& [number, segment] : segments_) charge += IsCharged(segment) ? segment.charge : 0;
  charge_ = charge;
}

uint64_t SegmentLedger::ThinnedBytes() const {
  uint64_t bytes = 0;
  for (const auto& [number, segment] : segments_) {
    if (IsSettled(segment) && IsThinnedForNeed(segment)) bytes += segment.charge;
  }
  return bytes;
}

SegmentLedger::Chores SegmentLedger::FindChores(Limits limits) {
  if (review_due_) Review();
  uint64_t thinned_bytes = ThinnedBytes();
  uint64_t log_bytes = 0;
  for (const auto& [number, segment] : segments_) {
    if (IsSettled(segment) && segment.need != Need::kNone && !IsThinnedForNeed(segment))
      log_bytes += segment.charge;
  }
  Chores chores;
  for (const auto& [number, segment] : segments_) {
    if (!IsSettled(segment) || segment.need == Need::kUncut) continue;
    const bool stays_held = segment.need == Need::kHeld && thinned_bytes < limits.thinned_bytes;
    if (IsThinnedForNeed(segment)) {
      if (stays_held) continue;
      thinned_bytes -= segment.charge;
    } else if (segment.need != Need::kNone) {
      if (log_bytes <= limits.log_bytes) continue;
      log_bytes -= segment.charge;
    }
    if (!stays_held) {
      chores.discard.push_back(number);
    } else if (!chores.thin) {
      chores.thin = number;
    }
  }
  return chores;
}

std::optional<uint64_t> SegmentLedger::OldestCharged() const {
  for (const auto& [number, segment] : segments_) {
    if (IsCharged(segment) && segment.charge > 0) return number;
  }
  return std::nullopt;
}

CopyIndexes SegmentLedger::UncutPins(uint64_t number) const {
  CopyIndexes pins;
  for (const auto& [copy, index] : segments_.at(number).pins) {
    if (index > CopyOf(copy).cut.value_or(0)) pins.emplace(copy, index);
  }
  return pins;
}

void SegmentLedger::GiveUp(CopyId copy, LogIndex through) {
  Copy& state = copies_[copy];
  if (through <= state.floor) return;
  state.floor = through;
  if (state.retained || !state.holds.empty()) review_due_ = true;
}

void SegmentLedger::GiveUpCutEntries(const Segment& segment) {
  for (const auto& [copy, index] : segment.pins) {
    GiveUp(copy, std::min(index, CopyOf(copy).cut.value_or(0)));
  }
}

SegmentLedger::Leaving SegmentLedger::StartDiscarding(uint64_t number) {
  Segment& segment = segments_.at(number);
  GiveUpCutEntries(segment);
  if (IsCharged(segment)) charge_ -= segment.charge;
  segment.busy = true;
  return {number, segment.reusable};
}

void SegmentLedger::EndDiscarding(uint64_t number, bool gone) {
  if (gone) return void(segments_.erase(number));
  segments_.at(number).busy = false;
  Review();
}

std::optional<CopyIndexes> SegmentLedger::StartThinning(uint64_t number, Limits limits) {
  const auto found = segments_.find(number);
  if (found == segments_.end() || !IsSettled(found->second) || found->second.thinned) {
    return std::nullopt;
  }
  Segment& segment = found->second;
  if (ThinnedBytes() >= limits.thinned_bytes) GiveUpCutEntries(segment);
  CopyIndexes keep_after;
  for (const auto& [copy, index] : segment.pins) {
    keep_after[copy] = CopyOf(copy).HeldAfter();
    GiveUp(copy, std::min(index, keep_after[copy]));
  }
  absl::erase_if(segment.pins,
                 [&](const auto& pin) { return pin.second <= keep_after[pin.first]; });
  segment.busy = true;
  segment.reusable = false;
  Recount();
  return keep_after;
}

void SegmentLedger::EndThinning(uint64_t number, std::optional<uint64_t> charge) {
  Segment& segment = segments_.at(number);
  segment.busy = false;
  segment.version += segment.version % 2;
  segment.thinned = charge.has_value();
  segment.charge = charge.value_or(segment.charge);
  if (!charge) GiveUpCutEntries(segment);
  Review();
}

}  // namespace ridge
