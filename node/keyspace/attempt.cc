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

  char* old = attempt.old_values_.Reserve(1 + kMaxVarintBytes + value_.bytes.size());
  attempt.old_values_.Commit(PutString(PutFixed(old, value_.type), value_.bytes));
  const Presence before = Presence::Of(value_);
  AppendEffect(attempt.keyspace_->open_effects_,
               {Effect::Kind::kWrite, attempt.database_number_, key_.bytes, before, after});
  value_ = database.Write(key_, cell_, before, after, attempt.open_index())->value();
  ++attempt.writes_;
  attempt.must_wait_ = true;
}

void Attempt::Begin(Keyspace& keyspace, int database, UnixMs wall_time, const HashedKey& hint,
                    const LoadedPage* loaded) {
  RIDGE_CHECK(!doomed());
  keyspace.clock_ = std::max(keyspace.clock_, wall_time);
  keyspace_ = &keyspace;
  database_ = &keyspace.database(database);
  database_number_ = database;
  hint_ = hint;
  loaded_ = loaded;
  effects_start_ = keyspace.open_effects_.size();
  old_values_.Clear();
  must_wait_ = database_->flushed_at() > keyspace.committed_;
}

ColdNeeds Attempt::Undo() {
  // Each effect, with the value that it replaced.
  std::vector<std::pair<Effect, Value>> done;
  Decoder effects(keyspace_->open_effects_.view().substr(effects_start_));
  Decoder old_values(old_values_.view());
  for (Effect effect; ReadEffect(effects, effect);) {
    Value old;
    if (effect.kind == Effect::Kind::kWrite) {
      old = {old_values.Fixed<ValueType>(), effect.before.deadline, old_values.String()};
    }
    done.emplace_back(effect, old);
  }
  for (; !done.empty(); done.pop_back()) {
    const auto& [effect, old] = done.back();
    if (effect.kind == Effect::Kind::kWrite) {
      const HashedKey key(effect.key);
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

KeyRef Attempt::Open(std::string_view key) {
  const bool hinted = key.data() == hint_.bytes.data() && key.size() == hint_.bytes.size();
  KeyRef ref(*this, hinted && !key.empty() ? hint_ : HashedKey(key));
  ref.cell_ = database_->table().Find(ref.key_);
  ref.writes_at_open_ = writes_;
  if (ref.cell_ == nullptr) {
    if (!database_->complete()) needs_.keys.push_back({database_number_, std::string(key)});
    return ref;
  }
  must_wait_ |= MaybeUncommitted(*ref.cell_);
  ref.value_ = ref.cell_->record()->value();
  if (ref.value_.ExpiredAt(now())) ref.Delete();
  return ref;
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
  for (; reclaimed < limit && keyspace_->HasExpired(database_number_, now()); ++reclaimed) {
    Open(std::string(database_->FirstToExpire()->key()));
  }
  return reclaimed;
}

Attempt::ScanResult Attempt::Scan(ScanCursor cursor, size_t count) {
  must_wait_ = true;
  const PageRequest request{database_number_,
                            keyspace_->scan_handles_.Find(database_number_, cursor), count};
  const bool in_store = database_->stored();
  if (in_store &&
      (!loaded_ || loaded_->request != request || loaded_->thaws != keyspace_->thaws())) {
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
