#include "node/keyspace/record_cache.h"

#include <cstring>
#include <new>

namespace ridge {

size_t RecordCache::held_bytes() const {
  constexpr size_t kBytesPerDeadline = 24;  // With the B-tree's usual slack.
  return arena_.held_bytes() + table_.held_bytes() + by_deadline_.size() * kBytesPerDeadline;
}

Cell* RecordCache::PutNew(const HashedKey& key, Cell* cell, const Value& value,
                          Record::Origin origin) {
  const size_t bytes = Record::BytesFor(key.bytes.size(), value);
  auto* record = new (arena_.Allocate(bytes)) Record(key.bytes, key.is_page, value, origin);
  live_bytes_ += bytes;
  if (cell == nullptr) return table_.Insert(key.hash, record);
  live_bytes_ -= cell->record()->allocated_bytes();
  cell->PointTo(record);
  return cell;
}

void RecordCache::Reschedule(uint64_t hash, UnixMs from, UnixMs to) {
  if (from != kNoDeadline) by_deadline_.erase(by_deadline_.find({from, hash}));
  if (to != kNoDeadline) by_deadline_.emplace(to, hash);
}

void RecordCache::Erase(uint64_t hash, Cell* cell) {
  Reschedule(hash, cell->record()->deadline(), kNoDeadline);
  live_bytes_ -= cell->record()->allocated_bytes();
  table_.Erase(hash, cell);
}

const Record& RecordCache::FirstToExpire() const {
  const auto due = [this](const Record* record) { return record->deadline() == first_deadline(); };
  return *table_.Probe(by_deadline_.begin()->second, due)->record();
}

size_t RecordCache::Sweep(absl::FunctionRef<bool(uint64_t, Cell&)> keep) {
  struct Item {
    const Record* record;
    HashedKey key;
    const RecordTable* table;
  };
  const RecordArena::Chunk chunk = arena_.TakeOldest();
  size_t at = 0;
  RunPrefetched<Item>(
      [&](Item& item) {
        if (at == chunk.used) return false;
        const auto* record = reinterpret_cast<const Record*>(&chunk.memory[at]);
        at += record->allocated_bytes();
        item = {record, HashedKey(*record), &table_};
        return true;
      },
      [&](const Item& item) {
        const uint64_t hash = item.key.hash;
        Cell* cell = table_.Probe(hash, [&](const Record* each) { return each == item.record; });
        if (cell == nullptr) return;
        if (!keep(hash, *cell)) return Erase(hash, cell);
        const size_t bytes = item.record->allocated_bytes();
        cell->PointTo(
            static_cast<Record*>(std::memcpy(arena_.Allocate(bytes), item.record, bytes)));
      });
  return chunk.size;
}

}  // namespace ridge
