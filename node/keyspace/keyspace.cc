#include "node/keyspace/keyspace.h"

#include <algorithm>

#include "base/logging.h"

namespace ridge {

Keyspace::Keyspace(SlotRange slots, StoredState stored)
    : slots_(slots), executed_(stored.position.index), committed_(executed_), clock_(stored.clock) {
  for (int number = 0; number < kDatabases; ++number) {
    if (stored.counts[number].empty()) continue;
    databases_[number] = std::make_shared<Database>(slots, std::move(stored.counts[number]));
  }
}

KeyCount Keyspace::Count(int database) const {
  return databases_[database] ? databases_[database]->total() : KeyCount();
}

size_t Keyspace::dirty_bytes() const {
  size_t bytes = 0;
  for (const auto& each : databases_) bytes += each ? each->dirty_bytes() : 0;
  return bytes;
}

bool Keyspace::HasExpired(int database, UnixMs now) const {
  const Record* first = databases_[database] ? databases_[database]->FirstToExpire() : nullptr;
  return first != nullptr && first->value().ExpiredAt(std::max(now, clock_));
}

std::string Keyspace::Seal() {
  constexpr size_t kKeepBytes = size_t{32} << 10;
  std::string effects(open_effects_.view());
  open_effects_.Clear(kKeepBytes);
  ++executed_;
  return effects;
}

void Keyspace::Flush(int number, LogIndex index) {
  database(number);
  garbage_.push_back(std::exchange(databases_[number], Database::Flushed(slots_, index)));
}

void Keyspace::Apply(LogIndex index, UnixMs time, std::string_view effects) {
  RIDGE_CHECK(index == executed_ + 1 && open_effects_.empty());
  struct Item {
    Effect effect;
    HashedKey key;
    const RecordTable* table;
  };
  Decoder in(effects);
  RunPrefetched<Item>(
      [&](Item& item) {
        if (!ReadEffect(in, item.effect)) return false;
        item.key = HashedKey(item.effect.key);
        item.table = &database(item.effect.database).table();
        return true;
      },
      [&](const Item& item) {
        const Effect& effect = item.effect;
        if (effect.kind == Effect::Kind::kWrite) {
          Database& target = database(effect.database);
          target.Write(item.key, target.table().Find(item.key), effect.before, effect.after, index);
        } else if (effect.kind == Effect::Kind::kFlush) {
          Flush(effect.database, index);
        }
      });
  RIDGE_CHECK(in.ok());
  executed_ = index;
  clock_ = std::max(clock_, time);
}

Cut Keyspace::Freeze(LogPosition position) {
  RIDGE_CHECK(position.index == executed_ && open_effects_.empty());
  Cut cut{.slots = slots_, .position = position, .clock = clock_};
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
      frozen.source->Thaw();
    } else {
      garbage_.push_back(frozen.source);
    }
  }
  ++thaws_;
}

}  // namespace ridge
