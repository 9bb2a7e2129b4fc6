#include "node/check/check_generations.h"

namespace ridge {

void GenerationCheck::Add(const rows::KeyParts& row, const Value& value) {
  const uint64_t generation = PageRun::Of(value).generation;
  if (generation == 0 || generation < first_ || generation > last_) return;
  if (!owners_.try_emplace(generation, row.slot, row.database).second) {
    findings_.Add("key {} in database {} shares its generation with another",
                  Quoted(row.rest.rest()), row.database);
  } else if (owners_.size() > most_held_) {
    last_ = owners_.rbegin()->first - 1;
    owners_.erase(last_ + 1);
  }
}

absl::Status GenerationCheck::Finish() {
  while (true) {
    RIDGE_RETURN_IF_ERROR(NameStrayPages());
    if (last_ == UINT64_MAX) return absl::OkStatus();
    first_ = std::exchange(last_, UINT64_MAX) + 1;
    owners_.clear();
    RIDGE_RETURN_IF_ERROR(AddAllAgain());
  }
}

absl::Status GenerationCheck::NameStrayPages() {
  const auto cursor = store_.Read(rows::Prefix(rows::Kind::kPage, kSlots, 0));
  for (cursor->Seek(rows::Prefix(rows::Kind::kPage, 0, 0)); cursor->valid();) {
    const std::optional<rows::PageParts> page = rows::ReadPageParts(cursor->key());
    if (!page) {
      cursor->Next();
      continue;
    }
    const auto [slot, database, generation, number] = *page;
    const auto owner = owners_.find(generation);
    const bool owned = owner != owners_.end() && owner->second == std::pair(slot, database);
    if (!owned && generation >= first_ && generation <= last_) {
      findings_.Add("the pages of generation {} in slot {} of database {} belong to no key",
                    generation, slot, database);
    }
    constexpr uint64_t kLastPage = (uint64_t{1} << 8 * kU48Bytes) - 1;
    cursor->Seek(rows::PageKey(slot, database, generation, kLastPage) + '\0');
  }
  return cursor->status();
}

absl::Status GenerationCheck::AddAllAgain() {
  const auto cursor = store_.Read(rows::Prefix(rows::Kind::kRecord, kSlots, 0));
  for (cursor->Seek(rows::Prefix(rows::Kind::kRecord, 0, 0)); cursor->valid(); cursor->Next()) {
    const std::optional<Value> value = rows::ReadValue(cursor->value());
    if (value) Add(rows::KeyParts(cursor->key()), *value);
  }
  return cursor->status();
}

}  // namespace ridge
