#include "node/keyspace/database.h"

#include <array>

#include "base/logging.h"

namespace ridge {

Database::Database(SlotRange slots, std::vector<KeyCount> stored_counts)
    : slots_(slots), counts_(std::move(stored_counts)) {
  counts_.resize(slots.size());
  for (size_t at = 0; at < counts_.size(); ++at) {
    total_ += counts_[at];
    if (counts_[at].with_deadline > 0) cold_deadlines_.Lower(slots.first + at, {});
  }
  stored_ = total_.keys > 0;
  complete_ = !stored_;
}

std::shared_ptr<Database> Database::Flushed(SlotRange slots, LogIndex index) {
  auto database = std::make_shared<Database>(slots, std::vector<KeyCount>());
  database->must_wipe_store_ = true;
  database->flushed_at_ = index;
  return database;
}

CacheUsage Database::usage() const {
  const size_t beside = outdated_bytes_ + (uncut_keys_ ? uncut_keys_->held_bytes() : 0);
  const size_t live = records_.live_bytes();
  return {.held = records_.held_bytes() + beside,
          .dirty = dirty_bytes_ + beside,
          .frozen = frozen_bytes_,
          .clean = live - std::min(live, dirty_bytes_ + frozen_bytes_),
          .garbage = records_.garbage_bytes()};
}

const Record* Database::Write(const HashedKey& key, Cell* cell, Presence before, const Value& after,
                              LogIndex index) {
  if ((before.exists != after.exists() || before.deadline != after.deadline) && !key.is_page) {
    Recount(key.bytes, before, Presence::Of(after));
  }
  // Only the first write after a freeze knows what the store will hold.
  const bool was_dirty = cell != nullptr && cell->dirty();
  const bool unstored = was_dirty ? cell->record()->unstored() : !before.exists;
  if (was_dirty) {
    dirty_bytes_ -= cell->record()->allocated_bytes();
  } else if (before.deadline != kNoDeadline) {
    outdated_deadlines_.push_back({before.deadline, std::string(key.bytes)});
    outdated_bytes_ += sizeof(DeadlineEntry) + key.bytes.size();
  }
  if (!after.exists() && !unstored) has_deletions_ = true;

  cell = records_.Put(key, cell, after, {index, unstored});
  if (!was_dirty) records_.table().MarkDirty(key.hash, cell);
  dirty_bytes_ += cell->record()->allocated_bytes();
  return cell->record();
}

const Record* Database::Change(const HashedKey& key, Cell* cell, const Edit& edit, size_t size,
                               LogIndex index) {
  RIDGE_CHECK(size <= kPageBytes);
  Record& record = *cell->record();
  const Value old = record.value();
  if (cell->dirty() && record.Fits({old.type, old.deadline, {old.bytes.data(), size}})) {
    record.Change(edit, size, index);
    return &record;
  }
  std::array<char, kPageBytes> bytes;
  CopyBytes(bytes.data(), old.bytes);
  edit.Apply(bytes.data(), old.bytes.size());
  return Write(key, cell, Presence::Of(old), {old.type, old.deadline, {bytes.data(), size}}, index);
}

void Database::DropPages(Slot slot, PageRun pages) {
  dropped_.Add(slot, pages);
  outdated_bytes_ += 2 * sizeof(DroppedPages::Runs::value_type);
  has_deletions_ = true;
}

Slot Database::SlotAfter(int64_t keys) const {
  size_t at = 0;
  while (at + 1 < counts_.size() && (keys -= counts_[at].keys) >= 0) ++at;
  return slots_.first + at;
}

void Database::Recount(std::string_view key, Presence before, Presence after) {
  const KeyCount change{after.exists - before.exists,
                        (after.deadline != kNoDeadline) - (before.deadline != kNoDeadline)};
  if (change == KeyCount()) return;
  counts_.at(SlotOf(key) - slots_.first) += change;
  total_ += change;
  if (uncut_keys_ && change.keys > 0) uncut_keys_->Add(key);
}

void Database::Install(const HashedKey& key, const Value& value) {
  if (!complete_ && table().Find(key) == nullptr) records_.Put(key, nullptr, value, {});
}

const Record* Database::FindExpired(UnixMs now) const {
  const bool expired = HasPassed(records_.first_deadline(), now);
  return expired ? &records_.FirstToExpire() : nullptr;
}

KeyPage Database::ListUncut(const KeyPosition& from, size_t count) {
  if (!uncut_keys_) {
    uncut_keys_ = std::make_unique<UncutKeys>();
    records_.table().ForEachUncut([&](const Cell& cell) {
      if (!cell.missing() && !cell.record()->is_page()) uncut_keys_->Add(cell.record()->key());
    });
  }
  return uncut_keys_->List(from, count);
}

Database::Swept Database::Sweep(SweepMode mode, const PinCounts& pins) {
  Swept swept;
  swept.bytes = records_.Sweep([&](uint64_t hash, Cell& cell) {
    if (mode == SweepMode::kCompact) return true;
    const Record& record = *cell.record();
    if (cell.uncut() || cell.reused() || (!pins.empty() && pins.contains(hash))) {
      if (mode == SweepMode::kAge) cell.Age();
      if (!cell.uncut()) swept.kept_clean += record.allocated_bytes();
      return true;
    }
    swept.evicted += record.allocated_bytes();
    if (!cell.missing()) complete_ = false;
    if (record.deadline() != kNoDeadline) cold_deadlines_.Lower(record.slot(), {record.deadline()});
    return false;
  });
  return swept;
}

FrozenDatabase Database::Freeze() {
  FrozenDatabase frozen{.flushed = std::exchange(must_wipe_store_, false),
                        .outdated_deadlines = std::exchange(outdated_deadlines_, {}),
                        .dropped = std::exchange(dropped_, {}),
                        .counts = counts_};
  records_.table().ForEachUncut([&](Cell& cell) {
    cell.Freeze();
    if (frozen.dropped.Has(*cell.record())) return;
    if (!cell.missing() || !cell.record()->unstored()) frozen.records.push_back(cell.record());
  });
  records_.arena().Pin();
  frozen_bytes_ = std::exchange(dirty_bytes_, 0);
  outdated_bytes_ = 0;
  has_deletions_ = false;
  return frozen;
}

void Database::Thaw(const PinCounts& pins, const DroppedPages& dropped) {
  std::vector<const Record*> tombstones;
  records_.table().ForEachUncut([&](Cell& cell) {
    cell.Thaw();
    if (!cell.dirty() && (cell.missing() || dropped.Has(*cell.record()))) {
      tombstones.push_back(cell.record());
    }
  });
  for (const Record* tombstone : tombstones) {
    const HashedKey key(*tombstone);
    if (!pins.contains(key.hash)) records_.Erase(key.hash, table().Find(key));
  }
  records_.arena().Unpin();
  frozen_bytes_ = 0;
  uncut_keys_.reset();
  stored_ = true;
}

}  // namespace ridge
