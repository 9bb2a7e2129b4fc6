#include "node/store/cut_writer.h"

#include <algorithm>
#include <bitset>
#include <numeric>
#include <optional>
#include <tuple>

#include "base/prefetch.h"
#include "node/store/row_reader.h"
#include "node/store/rows.h"

namespace ridge {
namespace {

// A record with enough of its row's key beside it that sorting rarely has to follow the pointer.
struct SortKey {
  uint32_t group;  // Whether it is a key, its slot, and its database.
  uint64_t lead;   // The first bytes in which the group's keys differ.
  const Record* record;

  static constexpr uint32_t kFirstKeyGroup = kSlots * kDatabases;

  bool is_page() const { return group < kFirstKeyGroup; }
  Slot slot() const { return group % kFirstKeyGroup / kDatabases; }
  int database() const { return static_cast<int>(group % kDatabases); }
};

void SortGroup(std::span<SortKey> group) {
  std::string_view common = group.front().record->key();
  for (const SortKey& each : group) {
    common = {common.begin(), std::ranges::mismatch(common, each.record->key()).in1};
  }
  for (SortKey& each : group) {
    char lead[sizeof each.lead] = {};
    each.record->key().copy(lead, sizeof lead, common.size());
    each.lead = be64toh(LoadFixed<uint64_t>(lead));
  }
  std::ranges::sort(group, [](const SortKey& a, const SortKey& b) {
    return a.lead != b.lead ? a.lead < b.lead : a.record->key() < b.record->key();
  });
}

// The cut's records in the order of their rows: counted into groups, then sorted within each.
std::vector<SortKey> SortedRecords(const Cut& cut) {
  constexpr size_t kPrefetchAhead = 16;
  if (cut.databases.empty()) return {};
  const uint32_t first_group = cut.slots.first * kDatabases;
  const uint32_t groups = cut.slots.size() * kDatabases;
  const auto rank = [&](const SortKey& key) {
    return key.group % SortKey::kFirstKeyGroup - first_group + (key.is_page() ? 0 : groups);
  };
  std::vector<uint32_t> ends(2 * groups + 1);
  std::vector<SortKey> unsorted;
  for (const FrozenDatabase& database : cut.databases) {
    const std::vector<const Record*>& records = database.records;
    unsorted.reserve(unsorted.size() + records.size());
    for (size_t at = 0; at < records.size(); ++at) {
      if (at + kPrefetchAhead < records.size()) Prefetch(records[at + kPrefetchAhead]);
      const uint32_t group = (records[at]->is_page() ? 0 : SortKey::kFirstKeyGroup) +
                             records[at]->slot() * kDatabases + database.number;
      unsorted.push_back({group, 0, records[at]});
      ++ends.at(rank(unsorted.back()) + 1);
    }
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<SortKey> sorted(unsorted.size());
  for (const SortKey& each : unsorted) sorted[ends[rank(each)]++] = each;
  size_t start = 0;
  for (const size_t end : ends) {
    if (end - start > 1) SortGroup(std::span(sorted).subspan(start, end - start));
    start = end;
  }
  return sorted;
}

// Reads step over each range deletion until compaction, so there are as few as can be: one for
// each stretch of flushed rows that no other database's rows interrupt.
absl::Status WipeFlushed(const Cut& cut, Store& store, Store::Writer& writer) {
  std::bitset<kDatabases> flushed;
  for (const FrozenDatabase& database : cut.databases) flushed[database.number] = database.flushed;
  if (flushed.none()) return absl::OkStatus();
  RIDGE_ASSIGN_OR_RETURN(const StoredState stored, ReadStoredState(store, cut.slots));

  std::optional<std::pair<int, int>> from;  // The slot and database where a stretch starts.
  const auto end_stretch = [&](int slot, int database) {
    for (const rows::Kind kind : {rows::Kind::kPage, rows::Kind::kDeadline, rows::Kind::kRecord}) {
      if (from)
        writer.DeleteRange(rows::Prefix(kind, from->first, from->second),
                           rows::Prefix(kind, slot, database));
    }
    from.reset();
  };
  for (int slot = cut.slots.first; slot <= cut.slots.last; ++slot) {
    for (int database = 0; database < kDatabases; ++database) {
      const std::vector<KeyCount>& counts = stored.counts[database];
      if (counts.empty() || counts[slot - cut.slots.first].keys == 0) continue;
      if (!flushed[database]) end_stretch(slot, database);
      if (flushed[database] && !from) from = {slot, database};
    }
  }
  end_stretch(cut.slots.last + 1, 0);
  return absl::OkStatus();
}

void WipeDropped(const Cut& cut, Store::Writer& writer) {
  for (const FrozenDatabase& database : cut.databases) {
    for (const auto& [start, rest] : database.dropped.runs()) {
      const auto [generation, first] = start;
      writer.DeleteRange(rows::PageKey(rest.slot, database.number, generation, first),
                         rows::PageKey(rest.slot, database.number, generation, rest.end));
    }
  }
}

void WriteCounts(const Cut& cut, Store::Writer& writer) {
  Buffer value;
  for (int slot = cut.slots.first; slot <= cut.slots.last; ++slot) {
    for (const FrozenDatabase& database : cut.databases) {
      const KeyCount& count = database.counts[slot - cut.slots.first];
      value.Clear();
      AppendVarints(value, count.keys, count.with_deadline);
      writer.Put(rows::Prefix(rows::Kind::kCount, slot, database.number), value.view());
    }
  }
}

void WriteDeadlines(const Cut& cut, std::span<const SortKey> records, Store::Writer& writer) {
  enum class Change { kPut, kDelete };  // A put sorts first, and wins.
  std::vector<std::tuple<Slot, int, UnixMs, std::string_view, Change>> changes;
  for (const FrozenDatabase& database : cut.databases) {
    for (const auto& [deadline, key] : database.outdated_deadlines) {
      changes.emplace_back(SlotOf(key), database.number, deadline, key, Change::kDelete);
    }
  }
  for (const SortKey& each : records) {
    if (const UnixMs deadline = each.record->deadline(); deadline != kNoDeadline) {
      changes.emplace_back(each.slot(), each.database(), deadline, each.record->key(),
                           Change::kPut);
    }
  }
  std::ranges::sort(changes);
  std::string previous;
  for (const auto& [slot, database, deadline, key, change] : changes) {
    std::string row = rows::DeadlineKey(slot, database, deadline, key);
    if (row == previous) continue;
    change == Change::kPut ? writer.Put(row, "") : writer.Delete(row);
    previous = std::move(row);
  }
}

void WriteRecords(std::span<const SortKey> records, Store::Writer& writer) {
  Buffer key;
  Buffer value;
  for (const SortKey& each : records) {
    key.Clear();
    rows::AppendRowKey(key, each.slot(), each.database(), each.record->key(), each.is_page());
    if (!each.record->value().exists()) {
      writer.Delete(key.view());
    } else {
      value.Clear();
      rows::AppendValue(value, each.record->value());
      writer.Put(key.view(), value.view());
    }
  }
}

void WriteShardState(const Cut& cut, Store::Writer& writer) {
  Buffer value;
  AppendVarints(value, cut.last_generation);
  writer.Put(rows::kGenerationKey, value.view());
  writer.Put(rows::kKeptRepliesKey, cut.kept_replies);
  writer.Put(rows::kOrderKey, BytesOf(cut.order));
  value.Clear();
  AppendVarints(value, cut.position.epoch, cut.position.index, cut.clock);
  writer.Put(rows::kPositionKey, value.view());
}

}  // namespace

absl::Status WriteCut(const Cut& cut, Store& store) {
  const std::unique_ptr<Store::Writer> writer = store.Write();
  const std::vector<SortKey> records = SortedRecords(cut);
  RIDGE_RETURN_IF_ERROR(WipeFlushed(cut, store, *writer));
  WipeDropped(cut, *writer);
  const auto first_key = std::ranges::partition_point(records, &SortKey::is_page);
  const std::span pages(records.begin(), first_key);
  const std::span keys(first_key, records.end());
  WriteRecords(pages, *writer);
  WriteCounts(cut, *writer);
  WriteDeadlines(cut, keys, *writer);
  WriteShardState(cut, *writer);
  WriteRecords(keys, *writer);
  return writer->Commit();
}

}  // namespace ridge
