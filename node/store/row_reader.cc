#include "node/store/row_reader.h"

#include <algorithm>
#include <array>

#include "node/keyspace/field_deadlines.h"
#include "node/keyspace/kept_replies.h"
#include "node/store/rows.h"

namespace ridge {
namespace {

absl::Status Malformed() { return absl::DataLossError("the store holds a malformed row"); }

struct WantedRow {
  std::string_view row;
  ColdKey* key;
};

// Without repeats, since a pipeline may ask for one key many times. The result points into
// `memory`.
std::vector<WantedRow> InReadingOrder(std::vector<ColdKey>& keys, Buffer& memory) {
  size_t bytes = 0;
  for (const ColdKey& key : keys) bytes += rows::kPrefixBytes + key.name.size();
  memory.Reserve(bytes);
  std::vector<WantedRow> wanted;
  wanted.reserve(keys.size());
  for (ColdKey& key : keys) {
    const size_t start = memory.size();
    const Slot slot = key.is_page ? PageName::SlotIn(key.name) : SlotOf(key.name);
    rows::AppendRowKey(memory, slot, key.database, key.name, key.is_page);
    wanted.push_back({memory.view().substr(start), &key});
  }
  std::ranges::sort(wanted, {}, &WantedRow::row);
  wanted.erase(std::ranges::unique(wanted, {}, &WantedRow::row).begin(), wanted.end());
  return wanted;
}

}  // namespace

absl::StatusOr<StoredState> ReadStoredState(Store& store, SlotRange slots) {
  StoredState state;
  bool well_formed = true;
  const std::array names{rows::kGenerationKey, rows::kKeptRepliesKey, rows::kOrderKey,
                         rows::kPositionKey};
  RIDGE_RETURN_IF_ERROR(store.Get(names, [&](size_t at, std::string_view row) {
    Decoder in(row);
    if (names[at] == rows::kGenerationKey) {
      state.last_generation = in.Varint();
    } else if (names[at] == rows::kKeptRepliesKey) {
      state.kept_replies = row;
      if (!KeptReplies::Decode(row)) in.Fail();
    } else if (names[at] == rows::kOrderKey) {
      const std::optional<DatabaseOrder> order = DatabaseOrder::In(row);
      order ? void(state.order = *order) : in.Fail();
    } else {
      state.position = {in.Varint<Epoch>(), in.Varint()};
      state.clock = in.Varint<UnixMs>();
    }
    well_formed &= in.ok();
  }));
  if (!well_formed) return Malformed();

  const auto cursor = store.Read(rows::Prefix(rows::Kind::kCount, slots.last + 1, 0));
  for (cursor->Seek(rows::Prefix(rows::Kind::kCount, slots.first, 0)); cursor->valid();
       cursor->Next()) {
    const rows::KeyParts row(cursor->key());
    Decoder value(cursor->value());
    const KeyCount count{value.Varint<int64_t>(), value.Varint<int64_t>()};
    if (!value.ok() || !row.rest.ok() || row.database >= kDatabases) return Malformed();
    if (count.keys == 0) continue;
    state.counts[row.database].resize(slots.size());
    state.counts[row.database][row.slot - slots.first] = count;
  }
  RIDGE_RETURN_IF_ERROR(cursor->status());
  return state;
}

absl::StatusOr<std::vector<StoredKey>> ReadKeys(Store& store, std::vector<ColdKey> keys,
                                                int64_t& room) {
  constexpr size_t kKeysPerGet = 32;
  Buffer memory;
  const std::vector<WantedRow> wanted = InReadingOrder(keys, memory);
  std::vector<StoredKey> result;
  result.reserve(wanted.size());
  bool well_formed = true;
  for (size_t first = 0; first < wanted.size() && room > 0; first = result.size()) {
    std::array<std::string_view, kKeysPerGet> names;
    size_t count = 0;
    for (const WantedRow& each : std::span(wanted).subspan(first)) {
      if (count == kKeysPerGet) break;
      names[count++] = each.row;
      result.push_back({std::move(*each.key)});
    }
    RIDGE_RETURN_IF_ERROR(store.Get({names.data(), count}, [&](size_t at, std::string_view row) {
      StoredKey& stored = result[first + at];
      const std::optional<Value> value = rows::ReadValue(row);
      well_formed &= value.has_value();
      if (value)
        stored = {std::move(stored.key), value->type, value->deadline, std::string(value->bytes)};
      room -= std::ssize(row);
    }));
  }
  if (!well_formed) return Malformed();
  return result;
}

absl::StatusOr<KeyPage> ReadPage(Store& store, SlotRange slots, const PageRequest& request) {
  KeyPage page;
  const auto cursor = store.Read(rows::Prefix(rows::Kind::kRecord, slots.last + 1, 0));
  cursor->Seek(rows::RecordKey(request.from.slot, request.database, request.from.key));
  while (cursor->valid()) {
    const rows::KeyParts row(cursor->key());
    if (row.database != request.database) {
      const int slot = row.slot + (row.database > request.database ? 1 : 0);
      cursor->Seek(rows::Prefix(rows::Kind::kRecord, slot, request.database));
      continue;
    }
    const std::optional<Value> value = rows::ReadValue(cursor->value());
    if (!value) return Malformed();
    KeyPosition position{row.slot, std::string(row.rest.rest())};
    if (!page.Offer({std::move(position), value->type, KeyDeadlineOf(*value)}, request.count))
      break;
    cursor->Next();
  }
  RIDGE_RETURN_IF_ERROR(cursor->status());
  return page;
}

absl::StatusOr<DueKeys> ReadDueKeys(Store& store, std::vector<DeadlineCursor> cursors, UnixMs now,
                                    size_t limit) {
  DueKeys due;
  std::vector<ColdKey> keys;
  const auto index = store.Read(rows::Prefix(rows::Kind::kDeadline, kSlots, 0));
  // A seek steps over every flushed slot on its way to the next row, so one for each cursor would
  // take quadratic time. None is needed where the last has gone far enough.
  std::string last_prefix = rows::Prefix(rows::Kind::kDeadline, kSlots, 0);
  // Reads one cursor's due rows, and says whether it has rows left.
  const auto advance = [&](DeadlineCursor& at) {
    const std::string prefix = rows::Prefix(rows::Kind::kDeadline, at.slot, at.database);
    const std::string from = rows::DeadlineKey(at.slot, at.database, at.next.deadline, at.next.key);
    const bool goes_back = prefix <= std::exchange(last_prefix, prefix);
    if (goes_back || (index->valid() && index->key() < from)) index->Seek(from);
    for (; index->valid() && index->key().starts_with(prefix); index->Next()) {
      Decoder rest = rows::KeyParts(index->key()).rest;
      at.next = {static_cast<UnixMs>(be64toh(rest.Fixed<uint64_t>())), std::string(rest.rest())};
      if (at.next.deadline >= now || keys.size() == limit) return true;
      keys.push_back({.database = at.database, .name = at.next.key});
    }
    return false;
  };
  for (DeadlineCursor& cursor : cursors) {
    const bool skip = cursor.next.deadline >= now || keys.size() == limit;
    if (skip || advance(cursor)) due.cursors.push_back(std::move(cursor));
    RIDGE_RETURN_IF_ERROR(index->status());
  }
  int64_t room = INT64_MAX;
  RIDGE_ASSIGN_OR_RETURN(due.keys, ReadKeys(store, std::move(keys), room));
  return due;
}

}  // namespace ridge
