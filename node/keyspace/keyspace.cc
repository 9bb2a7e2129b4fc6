#include "node/keyspace/keyspace.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <tuple>

#include "base/logging.h"

namespace ridge {

Keyspace::Keyspace(SlotRange slots, StoredState stored)
    : slots_(slots),
      executed_(stored.position.index),
      committed_(executed_),
      clock_(stored.clock),
      last_generation_(stored.last_generation),
      order_(stored.order) {
  std::optional<KeptReplies> kept = KeptReplies::Decode(stored.kept_replies);
  RIDGE_CHECK(kept.has_value());
  kept_ = *std::move(kept);
  for (int number = 0; number < kDatabases; ++number) {
    if (stored.counts[number].empty()) continue;
    databases_[number] = std::make_shared<Database>(slots, std::move(stored.counts[number]));
  }
}

KeyCount Keyspace::Count(int database) const {
  return databases_[database] ? databases_[database]->total() : KeyCount();
}

CacheUsage Keyspace::usage() const {
  CacheUsage total{.held = kept_.bytes()};
  for (const auto& each : databases_) {
    if (each) total += each->usage();
  }
  return total;
}

bool Keyspace::HasDeletions() const {
  return std::ranges::any_of(databases_,
                             [](const auto& each) { return each && each->has_deletions(); });
}

bool Keyspace::HasExpired(int database, UnixMs now) const {
  return databases_[database] && databases_[database]->FindExpired(std::max(now, clock_));
}

size_t Keyspace::Install(StoreView view, bool pinned, const std::vector<StoredKey>& keys) {
  if (pinned ? view.flushes != view_.flushes : view != view_) return 0;
  struct Item {
    const StoredKey* stored;
    HashedKey key;
    const RecordTable* table;
  };
  size_t installed = 0;
  auto next = keys.begin();
  RunPrefetched<Item>(
      [&](Item& item) {
        if (next == keys.end()) return false;
        const ColdKey& key = next->key;
        item = {&*next++, HashedKey(key.name, key.is_page), &database(key.database).table()};
        return true;
      },
      [&](const Item& item) {
        const auto& [key, type, deadline, bytes] = *item.stored;
        const Value value{type, deadline, bytes};
        database(key.database).Install(item.key, value);
        installed += Record::BytesFor(key.name.size(), value);
      });
  return installed;
}

std::string Keyspace::Seal() {
  constexpr size_t kKeepBytes = size_t{32} << 10;
  std::string effects(open_effects_.view());
  open_effects_.Clear(kKeepBytes);
  kept_.EndEntry();
  ++executed_;
  return effects;
}

void Keyspace::Flush(int number, LogIndex index) {
  database(number);
  ++view_.flushes;
  garbage_.push_back(std::exchange(databases_[number], Database::Flushed(slots_, index)));
}

void Keyspace::Reorder(std::string_view order, LogIndex index) {
  order_ = DatabaseOrder::In(order).value();
  swapped_at_ = index;
}

bool Keyspace::IsCold(int number, const HashedKey& key) const {
  const Database* database = databases_[number].get();
  return database != nullptr && !database->complete() && database->table().Find(key) == nullptr;
}

void Keyspace::FindColdBases(std::string_view effects, ColdNeeds& needs) const {
  absl::flat_hash_set<std::tuple<int, bool, std::string_view>> met;
  Decoder in(effects);
  for (Effect effect; ReadEffect(in, effect);) {
    if (!effect.is_write() && !effect.is_edit()) continue;
    if (!met.emplace(effect.database, effect.is_page(), effect.key).second || effect.is_write()) {
      continue;
    }
    const HashedKey key(effect.key, effect.is_page());
    needs.opened.push_back(key.hash);
    if (IsCold(effect.database, key)) {
      needs.keys.push_back({effect.database, key.is_page, std::string(key.bytes)});
    }
  }
}

bool Keyspace::HasColdBases(std::string_view effects) const {
  if (std::ranges::all_of(databases_, [](const auto& each) { return !each || each->complete(); })) {
    return false;
  }
  Decoder in(effects);
  for (Effect effect; ReadEffect(in, effect);) {
    if (!effect.is_edit() || !IsCold(effect.database, HashedKey(effect.key, effect.is_page()))) {
      continue;
    }
    // An earlier effect may write it.
    ColdNeeds needs;
    FindColdBases(effects, needs);
    return !needs.empty();
  }
  return false;
}

void Keyspace::ApplyToKeys(const Effect& effect, const HashedKey& key, LogIndex index) {
  if (effect.is_page()) {
    last_generation_ = std::max(last_generation_, PageName::GenerationIn(effect.key));
  }
  Database& target = database(effect.database);
  if (effect.is_write() || effect.is_edit()) {
    Cell* cell = target.table().Find(key);
    if (cell != nullptr) cell->NoteUse();
    if (effect.is_write()) return void(target.Write(key, cell, effect.before, effect.after, index));
    RIDGE_CHECK(cell != nullptr && !cell->missing());
    const size_t size = effect.edit.SizeAfter(cell->record()->value().bytes);
    target.Change(key, cell, effect.edit, size, index);
  } else if (effect.kind == Effect::Kind::kDropPages) {
    target.DropPages(PageName::SlotIn(effect.key), {PageName::GenerationIn(effect.key),
                                                    PageName::NumberIn(effect.key), effect.end});
  } else if (effect.kind == Effect::Kind::kFlush) {
    Flush(effect.database, index);
  } else if (effect.kind == Effect::Kind::kOrder) {
    Reorder(effect.key, index);
  }
}

void Keyspace::Apply(LogIndex index, UnixMs time, std::string_view effects) {
  RIDGE_CHECK(index == executed_ + 1 && open_effects_.empty());
  struct Item {
    Effect effect;
    HashedKey key;
    const RecordTable* table;
  };
  Decoder in(effects);
  Effect next;
  RunPrefetched<Item>(
      [&](Item& item) {
        for (;; kept_.Apply(next, time)) {
          if (!ReadEffect(in, next)) return false;
          if (!next.is_about_replies()) break;
        }
        item.effect = next;
        item.key = HashedKey(item.effect.key, item.effect.is_page());
        item.table = &database(item.effect.database).table();
        return true;
      },
      [&](const Item& item) { ApplyToKeys(item.effect, item.key, index); });
  RIDGE_CHECK(in.ok());
  kept_.EndEntry();
  executed_ = index;
  clock_ = std::max(clock_, time);
}

Cut Keyspace::Freeze(LogPosition position) {
  RIDGE_CHECK(position.index == executed_ && open_effects_.empty());
  Cut cut{.slots = slots_,
          .position = position,
          .clock = clock_,
          .last_generation = last_generation_,
          .order = order_};
  kept_.ForgetIdle(clock_);
  cut.kept_replies = kept_.Encode();
  for (int number = 0; number < kDatabases; ++number) {
    if (!databases_[number] || !databases_[number]->NeedsCut()) continue;
    FrozenDatabase& frozen = cut.databases.emplace_back(databases_[number]->Freeze());
    frozen.number = number;
    frozen.source = databases_[number];
  }
  return cut;
}

void Keyspace::Thaw(const Cut& cut) {
  for (const FrozenDatabase& frozen : cut.databases) {
    if (frozen.source == databases_[frozen.number]) {
      frozen.source->Thaw(pins_, frozen.dropped);
    } else {
      garbage_.push_back(frozen.source);
    }
  }
  ++view_.thaws;
}

}  // namespace ridge
