#include "node/cold_load.h"

#include <algorithm>
#include <tuple>

namespace ridge {

void ColdLoad::Add(Shard& shard, uint32_t position, ColdNeeds needs) {
  Part& part = parts_[&shard];
  part.thaws = shard.keyspace().thaws();
  part.slots = shard.keyspace().slots();
  std::ranges::move(needs.keys, std::back_inserter(part.wanted));
  if (needs.page) part.pages[position] = {.request = *std::move(needs.page), .thaws = part.thaws};
}

absl::Status ColdLoad::Part::Read(Store& store) {
  // A pipeline may ask for one large value many times.
  const auto identity = [](const ColdNeeds::Key& key) { return std::tie(key.database, key.name); };
  std::ranges::sort(wanted, {}, identity);
  wanted.erase(std::ranges::unique(wanted, {}, identity).begin(), wanted.end());
  RIDGE_ASSIGN_OR_RETURN(keys, ReadKeys(store, std::move(wanted)));
  for (auto& [position, loaded] : pages) {
    RIDGE_ASSIGN_OR_RETURN(loaded.page, ReadPage(store, slots, loaded.request));
  }
  return absl::OkStatus();
}

void ColdLoad::Read() {
  for (auto& [shard, part] : parts_) part.status = part.Read(shard->store());
}

void ColdLoad::Install(std::vector<Missing>& missing) {
  for (auto& [shard, part] : parts_) {
    if (part.thaws != shard->keyspace().thaws()) continue;
    for (StoredKey& key : std::exchange(part.keys, {})) {
      shard->keyspace().database(key.database).Install(HashedKey(key.name), key.value());
      if (!key.value().exists()) missing.push_back({shard, {key.database, std::move(key.name)}});
    }
  }
}

const LoadedPage* ColdLoad::PageFor(Shard& shard, uint32_t position) const {
  const auto part = parts_.find(&shard);
  if (part == parts_.end() || !part->second.status.ok()) return nullptr;
  const auto page = part->second.pages.find(position);
  return page == part->second.pages.end() ? nullptr : &page->second;
}

absl::Status ColdLoad::StatusOf(Shard& shard) const {
  const auto part = parts_.find(&shard);
  return part == parts_.end() ? absl::OkStatus() : part->second.status;
}

}  // namespace ridge
