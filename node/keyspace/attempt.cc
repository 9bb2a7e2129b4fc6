#include "node/keyspace/attempt.h"

#include <algorithm>
#include <iterator>

#include "base/logging.h"

namespace ridge {

void KeyRef::Write(const Value& after) {
  Attempt& attempt = attempt_;
  if (attempt.doomed()) return;
  Database& database = *attempt.database_;
  if (writes_at_open_ != attempt.writes_) cell_ = database.table().Find(key_);

  if (is_long()) [[unlikely]] {
    if (after.type != value_.type ||
        LongString::In(after.bytes).generation != long_string().generation) {
      attempt.dropped_.push_back({attempt.database_number_, SlotOf(key_.bytes), long_string()});
    }
  }

  char* old = attempt.old_values_.Reserve(1 + kMaxVarintBytes + value_.bytes.size());
  attempt.old_values_.Commit(PutString(PutFixed(old, value_.type), value_.bytes));
  const Presence before = Presence::Of(value_);
  const Effect::Kind kind = key_.is_page ? Effect::Kind::kWritePage : Effect::Kind::kWrite;
  AppendEffect(attempt.keyspace_->open_effects_,
               {kind, attempt.database_number_, key_.bytes, before, after});
  value_ = database.Write(key_, cell_, before, after, attempt.open_index())->value();
  ++attempt.writes_;
  attempt.must_wait_ = true;
}

void Attempt::Begin(Keyspace& keyspace, int database, UnixMs wall_time, const HashedKey& hint,
                    const LoadedPage* loaded) {
  RIDGE_CHECK(!doomed() && dropped_.empty());
  keyspace.clock_ = std::max(keyspace.clock_, wall_time);
  keyspace_ = &keyspace;
  database_ = &keyspace.database(database);
  database_number_ = database;
  hint_ = hint;
  loaded_ = loaded;
  effects_start_ = keyspace.open_effects_.size();
  old_values_.Clear();
  if (std::exchange(is_retry_, false)) {
    needs_.opened.clear();
    needs_.found_bytes = 0;
  }
  must_wait_ = database_->flushed_at() > keyspace.committed_;
}

void Attempt::DeleteDroppedPages() {
  for (const auto& [number, slot, string] : std::exchange(dropped_, {})) {
    Database& database = keyspace_->database(number);
    for (uint32_t page = 0; page < string.pages(); ++page) {
      const PageName name(slot, string.generation, page);
      const HashedKey key(name.view(), /*page=*/true);
      Cell* cell = database.table().Find(key);
      if (cell != nullptr ? cell->missing() : database.complete()) continue;
      const Presence before{.exists = true};
      AppendEffect(keyspace_->open_effects_, {Effect::Kind::kWritePage, number, key.bytes, before});
      database.Write(key, cell, before, {}, open_index());
    }
  }
}

ColdNeeds Attempt::Undo() {
  dropped_.clear();
  // Each effect, with the value that it replaced.
  std::vector<std::pair<Effect, Value>> done;
  Decoder effects(keyspace_->open_effects_.view().substr(effects_start_));
  Decoder old_values(old_values_.view());
  for (Effect effect; ReadEffect(effects, effect);) {
    Value old;
    if (effect.is_write()) {
      old = {old_values.Fixed<ValueType>(), effect.before.deadline, old_values.String()};
    }
    done.emplace_back(effect, old);
  }
  for (; !done.empty(); done.pop_back()) {
    const auto& [effect, old] = done.back();
    if (effect.is_write()) {
      const HashedKey key(effect.key, effect.is_page());
      Database& database = keyspace_->database(effect.database);
      database.Write(key, database.table().Find(key), Presence::Of(effect.after), old,
                     open_index());
    } else if (effect.kind == Effect::Kind::kFlush) {
      keyspace_->databases_[effect.database] = std::move(keyspace_->garbage_.back());
      keyspace_->garbage_.pop_back();
    }
  }
  keyspace_->open_effects_.Truncate(effects_start_);
  return std::exchange(needs_, {});
}

// A stamp holds only the low bits of an index, so an old write can pass for a recent one. That
// costs a needless wait; the reverse cannot happen.
bool Attempt::MaybeUncommitted(const Cell& cell) const {
  constexpr uint64_t kStampMask = (uint64_t{1} << Record::kStampBits) - 1;
  const LogIndex first = keyspace_->committed_ + 1;
  return cell.uncut() && ((cell.record()->stamp() - first) & kStampMask) <= open_index() - first;
}

KeyRef Attempt::Find(const HashedKey& key, bool may_be_cold) {
  KeyRef ref(*this, key);
  ref.cell_ = database_->table().Find(key);
  ref.writes_at_open_ = writes_;
  if (is_retry_) [[unlikely]] {
    needs_.opened.push_back(key.hash);
    needs_.found_bytes += ref.cell_ != nullptr ? ref.cell_->record()->value().bytes.size() : 0;
  }
  if (ref.cell_ != nullptr) {
    if (!is_retry_) ref.cell_->NoteUse();
    must_wait_ |= MaybeUncommitted(*ref.cell_);
    ref.value_ = ref.cell_->record()->value();
  } else if (may_be_cold && !database_->complete()) {
    needs_.keys.push_back({database_number_, key.is_page, std::string(key.bytes)});
  }
  return ref;
}

KeyRef Attempt::Open(std::string_view key) {
  const bool hinted = key.data() == hint_.bytes.data() && key.size() == hint_.bytes.size();
  KeyRef ref = Find(hinted && !key.empty() ? hint_ : HashedKey(key), /*may_be_cold=*/true);
  if (ref.value_.ExpiredAt(now())) ref.Delete();
  return ref;
}

KeyRef Attempt::OpenPage(const PageName& name, bool is_new) {
  return Find(HashedKey(name.view(), /*page=*/true), /*may_be_cold=*/!is_new);
}

KeyCount Attempt::Count() {
  must_wait_ = true;
  return database_->total();
}

void Attempt::Flush(int number) {
  must_wait_ = true;
  if (keyspace_->Count(number).keys == 0) return;
  AppendEffect(keyspace_->open_effects_, {.kind = Effect::Kind::kFlush, .database = number});
  keyspace_->Flush(number, open_index());
  database_ = &keyspace_->database(database_number_);
  ++writes_;
}

void Attempt::FlushAll() {
  for (int number = 0; number < kDatabases; ++number) Flush(number);
}

size_t Attempt::ReclaimExpired(size_t limit) {
  size_t reclaimed = 0;
  while (reclaimed < limit) {
    const Record* record = database_->FindExpired(now());
    if (record == nullptr) break;
    const Value value = record->value();
    reclaimed += value.type == ValueType::kLongString ? LongString::In(value.bytes).pages() : 1;
    Open(record->key());
  }
  return reclaimed;
}

Attempt::ScanResult Attempt::Scan(ScanCursor cursor, size_t count) {
  must_wait_ = true;
  const PageRequest request{database_number_,
                            keyspace_->scan_handles_.Find(database_number_, cursor), count};
  const bool in_store = database_->stored();
  if (in_store && (!loaded_ || loaded_->request != request || loaded_->view != keyspace_->view())) {
    needs_.page = request;
    return {};
  }
  const KeyPage none;
  const KeyPage& stored = in_store ? loaded_->page : none;
  const KeyPage uncut = database_->ListUncut(request.from, count);

  // Both pages are whole only up to the nearer of their ends.
  const std::optional<KeyPosition>& end =
      !stored.next || (uncut.next && *uncut.next < *stored.next) ? uncut.next : stored.next;
  std::vector<KeyPage::Key> candidates;
  std::ranges::set_union(stored.keys, uncut.keys, std::back_inserter(candidates), {},
                         &KeyPage::Key::position, &KeyPage::Key::position);

  ScanResult result;
  bool hid_expired = false;
  for (KeyPage::Key& key : candidates) {
    if (end && key.position >= *end) break;
    const Cell* cell = database_->table().Find(HashedKey(key.position.key));
    const Value value = cell ? cell->record()->value() : Value{key.type, key.deadline};
    if (value.ExpiredAt(now())) {
      hid_expired = true;
    } else if (value.exists()) {
      result.keys.push_back({std::move(key.position), value.type, value.deadline});
    }
  }
  if (hid_expired) AppendEffect(keyspace_->open_effects_, {.kind = Effect::Kind::kTick});
  if (end) result.next = keyspace_->scan_handles_.Save(database_number_, *end);
  return result;
}

}  // namespace ridge
