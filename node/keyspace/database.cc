#include "node/keyspace/database.h"

namespace ridge {

Database::Database(SlotRange slots, std::vector<KeyCount> stored_counts)
    : slots_(slots), counts_(std::move(stored_counts)) {
  counts_.resize(slots.size());
  for (const KeyCount& count : counts_) total_ += count;
  stored_ = total_.keys > 0;
  complete_ = !stored_;
}

std::shared_ptr<Database> Database::Flushed(SlotRange slots, LogIndex index) {
  auto database = std::make_shared<Database>(slots, std::vector<KeyCount>());
  database->must_wipe_store_ = true;
  database->flushed_at_ = index;
  return database;
}

const Record* Database::Write(const HashedKey& key, Cell* cell, Presence before, const Value& after,
                              LogIndex index) {
  if (before.exists != after.exists() || before.deadline != after.deadline) {
    Reindex(key.bytes, before, Presence::Of(after));
  }
  const bool was_dirty = cell != nullptr && cell->dirty();
  if (was_dirty) {
    dirty_bytes_ -= cell->record()->allocated_bytes();
  } else if (before.deadline != kNoDeadline) {
    // Only the first write after a freeze knows which deadline the store will hold.
    outdated_deadlines_.push_back({before.deadline, std::string(key.bytes)});
  }

  if (cell != nullptr && !cell->frozen() && cell->missing() != after.exists() &&
      cell->record()->deadline() == after.deadline && cell->record()->Fits(after)) {
    cell->record()->Assign(after, index);
  } else {
    cell = Replace(key, cell, after, index);
  }

  if (!was_dirty) table_.MarkDirty(key.hash, cell);
  dirty_bytes_ += cell->record()->allocated_bytes();
  return cell->record();
}

Cell* Database::Replace(const HashedKey& key, Cell* cell, const Value& after, LogIndex index) {
  // Made first: `key` and `after` may point into the old record.
  Record::Owned fresh = Record::Make(key.bytes, after, index);
  if (after.deadline != kNoDeadline) {
    by_deadline_.emplace_hint(by_deadline_.end(), after.deadline, fresh.get());
  }
  if (cell == nullptr) return table_.Insert(key.hash, std::move(fresh));

  const bool frozen = cell->frozen();
  Record::Owned old = cell->Exchange(std::move(fresh));
  if (old->deadline() != kNoDeadline) by_deadline_.erase({old->deadline(), old.get()});
  if (frozen) replaced_while_frozen_.push_back(std::move(old));
  return cell;
}

void Database::Reindex(std::string_view key, Presence before, Presence after) {
  const KeyCount change{after.exists - before.exists,
                        (after.deadline != kNoDeadline) - (before.deadline != kNoDeadline)};
  if (change == KeyCount()) return;
  counts_.at(SlotOf(key) - slots_.first) += change;
  total_ += change;
  if (uncut_keys_ && change.keys > 0) uncut_keys_->Add(key);
}

void Database::Install(const HashedKey& key, const Value& value) {
  if (!complete_ && table_.Find(key) == nullptr) Replace(key, nullptr, value, 0);
}

void Database::ForgetMissing(const HashedKey& key) {
  Cell* cell = table_.Find(key);
  if (cell != nullptr && cell->missing() && !cell->uncut()) table_.Erase(key.hash, cell);
}

const Record* Database::FirstToExpire() const {
  return by_deadline_.empty() ? nullptr : by_deadline_.begin()->second;
}

KeyPage Database::ListUncut(const KeyPosition& from, size_t count) {
  if (!uncut_keys_) {
    uncut_keys_ = std::make_unique<UncutKeys>();
    table_.ForEachUncut([&](const Cell& cell) {
      if (!cell.missing()) uncut_keys_->Add(cell.record()->key());
    });
  }
  return uncut_keys_->List(from, count);
}

FrozenDatabase Database::Freeze() {
  FrozenDatabase frozen{.flushed = std::exchange(must_wipe_store_, false),
                        .outdated_deadlines = std::exchange(outdated_deadlines_, {}),
                        .counts = counts_};
  table_.ForEachUncut([&](Cell& cell) {
    cell.Freeze();
    frozen.records.push_back(cell.record());
  });
  dirty_bytes_ = 0;
  return frozen;
}

void Database::Thaw() {
  std::vector<const Record*> tombstones;
  table_.ForEachUncut([&](Cell& cell) {
    cell.Thaw();
    if (cell.missing() && !cell.dirty()) tombstones.push_back(cell.record());
  });
  for (const Record* tombstone : tombstones) ForgetMissing(HashedKey(tombstone->key()));
  replaced_while_frozen_.clear();
  uncut_keys_.reset();
  stored_ = true;
}

}  // namespace ridge
