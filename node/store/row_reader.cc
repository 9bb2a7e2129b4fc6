#include "node/store/row_reader.h"

#include "node/store/rows.h"

namespace ridge {
namespace {

absl::Status Malformed() { return absl::DataLossError("the store holds a malformed row"); }

}  // namespace

absl::StatusOr<StoredState> ReadStoredState(Store& store, SlotRange slots) {
  StoredState state;
  std::optional<std::string> position;
  RIDGE_RETURN_IF_ERROR(
      store.Get({&rows::kPositionKey, 1}, [&](size_t, std::string_view row) { position = row; }));
  if (!position) return state;
  Decoder in(*position);
  state.position = {in.Varint<Epoch>(), in.Varint()};
  state.clock = in.Varint<UnixMs>();
  if (!in.ok()) return Malformed();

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

absl::StatusOr<std::vector<StoredKey>> ReadKeys(Store& store, std::vector<ColdNeeds::Key> keys) {
  std::vector<std::string> row_keys;
  row_keys.reserve(keys.size());
  for (const auto& [database, name] : keys) {
    row_keys.push_back(rows::RecordKey(SlotOf(name), database, name));
  }
  std::vector<std::optional<std::string>> found(keys.size());
  for (size_t at = 0; at < keys.size(); ++at) {
    const std::string_view row_key = row_keys[at];
    RIDGE_RETURN_IF_ERROR(
        store.Get({&row_key, 1}, [&](size_t, std::string_view row) { found[at] = row; }));
  }
  std::vector<StoredKey> result;
  result.reserve(keys.size());
  for (size_t at = 0; at < keys.size(); ++at) {
    StoredKey& key = result.emplace_back(StoredKey{keys[at].database, std::move(keys[at].name)});
    if (!found[at]) continue;
    const std::optional<Value> value = rows::ReadValue(*found[at]);
    if (!value) return Malformed();
    key.type = value->type;
    key.deadline = value->deadline;
    key.bytes = std::move(found[at]->erase(0, found[at]->size() - value->bytes.size()));
  }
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
    if (!page.Offer({std::move(position), value->type, value->deadline}, request.count)) break;
    cursor->Next();
  }
  RIDGE_RETURN_IF_ERROR(cursor->status());
  return page;
}

absl::StatusOr<DueKeys> ReadDueKeys(Store& store, std::vector<DeadlineCursor> cursors, UnixMs now,
                                    size_t limit) {
  DueKeys due;
  std::vector<ColdNeeds::Key> keys;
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
      keys.push_back({at.database, at.next.key});
    }
    return false;
  };
  for (DeadlineCursor& cursor : cursors) {
    const bool skip = cursor.next.deadline >= now || keys.size() == limit;
    if (skip || advance(cursor)) due.cursors.push_back(std::move(cursor));
    RIDGE_RETURN_IF_ERROR(index->status());
  }
  RIDGE_ASSIGN_OR_RETURN(due.keys, ReadKeys(store, std::move(keys)));
  return due;
}

}  // namespace ridge
