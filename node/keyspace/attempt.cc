#include "node/keyspace/attempt.h"

#include <algorithm>
#include <iterator>

#include "base/logging.h"

namespace ridge {

namespace {

// More pages than this go as a range of rows. That takes no time, but slows reads until a merge.
constexpr uint64_t kMostPagesOneByOne = 64;

}  // namespace

void Attempt::Begin(Keyspace& keyspace, int database, UnixMs wall_time, const HashedKey& hint,
                    const LoadedPage* loaded) {
  RIDGE_CHECK(!doomed() && dropped_.empty());
  keyspace.clock_ = std::max(keyspace.clock_, wall_time);
  keyspace_ = &keyspace;
  database_number_ = keyspace.DatabaseFor(database);
  database_ = &keyspace.database(database_number_);
  hint_ = hint;
  ways_ = {};
  loaded_ = loaded;
  effects_start_ = keyspace.open_effects_.size();
  generation_at_begin_ = keyspace.last_generation_;
  undo_.Clear();
  other_cost_ = added_bytes_ = 0;
  if (std::exchange(is_retry_, false)) {
    needs_.opened.clear();
    needs_.found_bytes = 0;
    if (!opened_pages_.empty()) opened_pages_.clear();
  }
  must_wait_ = std::max(database_->flushed_at(), keyspace.swapped_at_) > keyspace.committed_;
}

void Attempt::Drop(int database, Slot slot, PageRun pages) {
  constexpr size_t kBytesPerPage = 64;
  if (pages.first == pages.end) return;
  const auto cost = [](PageRun run) {
    return kBytesPerPage * std::min(run.end - run.first, kMostPagesOneByOne);
  };
  // The pages of a list or a stream mostly come in order.
  for (; !dropped_.empty(); dropped_.pop_back()) {
    const PageRun last = dropped_.back().pages;
    if (last.generation != pages.generation || (last.end != pages.first && last.first != pages.end))
      break;
    pages = {pages.generation, std::min(last.first, pages.first), std::max(last.end, pages.end)};
    other_cost_ -= cost(last);
  }
  other_cost_ += cost(pages);
  dropped_.push_back({database, slot, pages});
}

void Attempt::DeleteDroppedPages() {
  Buffer& effects = keyspace_->open_effects_;
  for (const auto& [number, slot, pages] : std::exchange(dropped_, {})) {
    Database& database = keyspace_->database(number);
    if (pages.end - pages.first > kMostPagesOneByOne) {
      const PageName first(slot, pages.generation, pages.first);
      AppendEffect(effects, {.kind = Effect::Kind::kDropPages,
                             .database = number,
                             .key = first.view(),
                             .end = pages.end});
      database.DropPages(slot, pages);
      continue;
    }
    for (uint64_t page = pages.first; page < pages.end; ++page) {
      const PageName name(slot, pages.generation, page);
      const HashedKey key(name.view(), /*page=*/true);
      Cell* cell = database.table().Find(key);
      if (cell != nullptr ? cell->missing() : database.complete()) continue;
      const Presence before{.exists = true};
      AppendEffect(effects, {Effect::Kind::kWritePage, number, key.bytes, before});
      database.Write(key, cell, before, {}, open_index());
    }
  }
}

ColdNeeds Attempt::Undo() {
  // Where each effect and its note start.
  std::vector<std::pair<size_t, size_t>> done;
  const std::string_view effects = keyspace_->open_effects_.view();
  const std::string_view notes = undo_.view();
  Decoder effects_in(effects.substr(effects_start_));
  Decoder notes_in(notes);
  Effect effect;
  Value old;
  Edit inverse;
  // Returns whether the effect has an inverse.
  const auto read = [&] {
    ReadEffect(effects_in, effect);
    if (effect.is_edit() && effect.edit.has_inverse()) {
      inverse = Edit::Read(notes_in);
      return true;
    }
    if (effect.is_write() || effect.is_edit()) {
      old = {notes_in.Fixed<ValueType>(), effect.before.deadline, notes_in.String()};
    } else if (effect.kind == Effect::Kind::kOrder) {
      old.bytes = notes_in.String();
    }
    return false;
  };
  for (; !effects_in.empty(); read()) {
    done.emplace_back(effects.size() - effects_in.rest().size(),
                      notes.size() - notes_in.rest().size());
  }
  for (; !done.empty(); done.pop_back()) {
    effects_in = Decoder(effects.substr(done.back().first));
    notes_in = Decoder(notes.substr(done.back().second));
    const bool has_inverse = read();
    UndoOne(effect, old, has_inverse ? &inverse : nullptr);
  }
  keyspace_->open_effects_.Truncate(effects_start_);
  undo_.Clear();
  other_cost_ = added_bytes_ = 0;
  dropped_.clear();
  if (!cold_pages_.empty()) cold_pages_.clear();
  doomed_ = false;
  return std::exchange(needs_, {});
}

void Attempt::UndoOne(const Effect& effect, const Value& old, const Edit* inverse) {
  if (effect.kind == Effect::Kind::kFlush) {
    keyspace_->databases_[effect.database] = std::move(keyspace_->garbage_.back());
    keyspace_->garbage_.pop_back();
  } else if (effect.kind == Effect::Kind::kOrder) {
    keyspace_->Reorder(old.bytes, keyspace_->newest() - (effects_start_ == 0 ? 1 : 0));
  } else if (effect.is_write() || effect.is_edit()) {
    const HashedKey key(effect.key, effect.is_page());
    Database& database = keyspace_->database(effect.database);
    Cell* cell = database.table().Find(key);
    const Value now = cell->record()->value();
    if (inverse != nullptr) {
      database.Change(key, cell, *inverse, inverse->SizeAfter(now.bytes), open_index());
    } else {
      const UnixMs deadline = effect.is_edit() ? now.deadline : old.deadline;
      database.Write(key, cell, Presence::Of(now), {old.type, deadline, old.bytes}, open_index());
    }
  }
}

// A stamp holds only the low bits of an index, so an old write can pass for a recent one. That
// costs a needless wait; the reverse cannot happen.
bool Attempt::MaybeUncommitted(const Cell& cell) const {
  constexpr uint64_t kStampMask = (uint64_t{1} << Record::kStampBits) - 1;
  const LogIndex first = keyspace_->committed_ + 1;
  return cell.uncut() && ((cell.record()->stamp() - first) & kStampMask) <= open_index() - first;
}

// Such a page is not in the store. Loading it would never end: each attempt makes a new generation.
bool Attempt::IsOfNewGeneration(const HashedKey& key) const {
  if (!key.is_page) return false;
  const uint64_t generation = PageName::GenerationIn(key.bytes);
  return generation > generation_at_begin_ && generation <= keyspace_->last_generation_;
}

void Attempt::NoteOpened(const HashedKey& key, const Cell* cell) {
  if (key.is_page && !opened_pages_.insert(key.hash).second) return;
  needs_.opened.push_back(key.hash);
  needs_.found_bytes += cell != nullptr ? cell->record()->value().bytes.size() : 0;
}

void Attempt::NoteCold(int database, const HashedKey& key) {
  doomed_ = true;
  if (key.is_page && !cold_pages_.insert(key.hash).second) return;
  needs_.keys.push_back({database, key.is_page, std::string(key.bytes)});
}

KeyRef Attempt::Find(Database& database, int number, const HashedKey& key,
                     KeyRef::IfAbsent if_absent) {
  KeyRef ref(*this, database, number, key);
  ref.cell_ = database.table().Find(key);
  ref.inserts_at_open_ = inserts_;
  if (is_retry_) [[unlikely]] {
    NoteOpened(key, ref.cell_);
  }
  if (ref.cell_ != nullptr) {
    if (!is_retry_) ref.cell_->NoteUse();
    must_wait_ |= MaybeUncommitted(*ref.cell_);
    ref.value_ = ref.cell_->record()->value();
  } else if (if_absent == KeyRef::IfAbsent::kLoad && !database.complete() &&
             !IsOfNewGeneration(key)) {
    NoteCold(number, key);
  }
  return ref;
}

KeyRef Attempt::FindLive(Database& database, int number, const HashedKey& key) {
  KeyRef ref = Find(database, number, key, KeyRef::IfAbsent::kLoad);
  if (HasPassed(ref.value_.deadline, now()) && HasPassed(ref.deadline(), now())) ref.Delete();
  return ref;
}

KeyRef Attempt::Open(std::string_view key) {
  const bool hinted = key.data() == hint_.bytes.data() && key.size() == hint_.bytes.size();
  return FindLive(*database_, database_number_, hinted && !key.empty() ? hint_ : HashedKey(key));
}

KeyRef Attempt::OpenIn(int database, std::string_view key) {
  const int number = keyspace_->DatabaseFor(database);
  Database& other = keyspace_->database(number);
  must_wait_ |= other.flushed_at() > keyspace_->committed_;
  return FindLive(other, number, HashedKey(key));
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
}

void Attempt::FlushAll() {
  for (int number = 0; number < kDatabases; ++number) Flush(number);
}

void Attempt::Reorder(const DatabaseOrder& order) {
  AppendString(undo_, BytesOf(keyspace_->order_));
  AppendEffect(keyspace_->open_effects_, {.kind = Effect::Kind::kOrder, .key = BytesOf(order)});
  keyspace_->Reorder(BytesOf(order), open_index());
  must_wait_ = true;
}

std::optional<KeyRef> Attempt::FindExpired() {
  const Record* record = database_->FindExpired(now());
  return record == nullptr ? std::nullopt : std::optional(Open(record->key()));
}

size_t Attempt::ReclaimExpired(size_t limit) {
  size_t reclaimed = 0;
  for (; reclaimed < limit; ++reclaimed) {
    if (const std::optional<KeyRef> key = FindExpired(); !key || key->exists()) break;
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
    doomed_ = true;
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
    if (cell != nullptr) {
      key.type = cell->record()->value().type;
      key.deadline = KeyDeadlineOf(cell->record()->value());
    }
    if (HasPassed(key.deadline, now())) {
      hid_expired = true;
    } else if (key.type != ValueType::kNone) {
      result.keys.push_back(std::move(key));
    }
  }
  if (hid_expired) AppendEffect(keyspace_->open_effects_, {.kind = Effect::Kind::kTick});
  if (end) result.next = keyspace_->scan_handles_.Save(database_number_, *end);
  return result;
}

}  // namespace ridge
