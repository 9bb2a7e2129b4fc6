#include "node/check/check_pages.h"

#include "node/store/rows.h"

namespace ridge {

absl::Status PageCheck::Add(Slot slot, int database, uint64_t generation, uint64_t end) {
  const Name name{slot, database, generation};
  if (strings_.size() == kMostStrings && !strings_.contains(name)) RIDGE_RETURN_IF_ERROR(Settle());
  strings_[name].end = end;
  return absl::OkStatus();
}

absl::Status PageCheck::Settle() {
  const auto cursor = store_.Read(rows::Prefix(rows::Kind::kRecord, kSlots, 0));
  std::pair searched(-1, -1);
  for (const auto& [name, pages] : strings_) {
    const auto [slot, database, generation] = name;
    if (const std::pair<int, int> group(slot, database); std::exchange(searched, group) != group) {
      RIDGE_RETURN_IF_ERROR(FindOwners(*cursor, slot, database));
    }
    if (pages.owned) continue;
    findings_.Add("the pages of generation {} in slot {} of database {} belong to no key",
                  generation, slot, database);
  }
  strings_.clear();
  return absl::OkStatus();
}

absl::Status PageCheck::FindOwners(Store::Cursor& cursor, Slot slot, int database) {
  const std::string prefix = rows::Prefix(rows::Kind::kRecord, slot, database);
  for (cursor.Seek(prefix); cursor.valid() && cursor.key().starts_with(prefix); cursor.Next()) {
    const std::optional<Value> value = rows::ReadValue(cursor.value());
    if (!value || value->type != ValueType::kLongString) continue;
    const LongString string = LongString::In(value->bytes);
    const auto found = strings_.find({slot, database, string.generation});
    if (found == strings_.end()) continue;
    Pages& pages = found->second;
    const std::string_view key = cursor.key().substr(prefix.size());
    if (std::exchange(pages.owned, true)) {
      findings_.Add("key {} in database {} shares its pages with another", Quoted(key), database);
    } else if (pages.end > string.size) {
      findings_.Add("key {} in database {} has {} bytes, but its pages reach to byte {}",
                    Quoted(key), database, string.size, pages.end);
    }
  }
  return cursor.status();
}

}  // namespace ridge
