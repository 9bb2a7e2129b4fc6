#include "node/cold_load.h"

#include <algorithm>

#include "node/store/row_reader.h"

namespace ridge {

// A part keeps the oldest view that it is given.
ColdLoad::Part& ColdLoad::PartFor(Shard& shard, StoreView view) {
  const auto [found, added] = part_of_.try_emplace(&shard, parts_.size());
  if (added) parts_.push_back({shard.shared_from_this(), shard.keyspace().slots(), view});
  return parts_[found->second];
}

void ColdLoad::Add(Shard& shard, uint32_t position, ColdNeeds needs) {
  if (needs.empty()) return;
  Part& part = PartFor(shard, shard.keyspace().view());
  keys_wanted_ += needs.keys.size();
  found_bytes_ = std::max(found_bytes_, needs.found_bytes);
  std::ranges::move(needs.keys, std::back_inserter(part.wanted));
  if (!needs.page) return;
  part.pages[position] = {.request = *std::move(needs.page), .view = part.view};
  has_pages_ = true;
}

void ColdLoad::Absorb(ColdLoad later) {
  keys_wanted_ += later.keys_wanted_;
  gathered_ = true;
  for (Part& part : later.parts_) {
    std::ranges::move(part.wanted, std::back_inserter(PartFor(*part.shard, part.view).wanted));
  }
}

// A disk serves several reads at once, but waking a thread costs as much as a few cached reads.
size_t ColdLoad::shares() const {
  constexpr size_t kKeysPerShare = 32, kMaxShares = 8;
  return std::min({1 + keys_wanted_ / kKeysPerShare, parts_.size(), kMaxShares});
}

absl::Status ColdLoad::Part::Read(int64_t& room) {
  RIDGE_ASSIGN_OR_RETURN(keys, ReadKeys(shard->store(), std::move(wanted), room));
  for (auto& [position, loaded] : pages) {
    RIDGE_ASSIGN_OR_RETURN(loaded.page, ReadPage(shard->store(), slots, loaded.request));
  }
  return absl::OkStatus();
}

void ColdLoad::Read(size_t share, int64_t room) {
  for (size_t at = share; at < parts_.size(); at += shares()) {
    parts_[at].status = parts_[at].Read(room);
  }
}

size_t ColdLoad::Install() {
  size_t bytes = 0;
  for (Part& part : parts_) {
    if (!part.status.ok()) part.shard->NoteFailedRead(part.status);
    bytes += part.shard->keyspace().Install(part.view, pinned_, std::exchange(part.keys, {}));
  }
  return bytes;
}

const ColdLoad::Part* ColdLoad::Find(Shard& shard) const {
  const auto found = part_of_.find(&shard);
  return found == part_of_.end() ? nullptr : &parts_[found->second];
}

const LoadedPage* ColdLoad::PageFor(Shard& shard, uint32_t position) const {
  const Part* part = Find(shard);
  if (part == nullptr || !part->status.ok()) return nullptr;
  const auto page = part->pages.find(position);
  return page == part->pages.end() ? nullptr : &page->second;
}

absl::Status ColdLoad::StatusOf(Shard& shard) const {
  const Part* part = Find(shard);
  return part == nullptr || gathered_ ? absl::OkStatus() : part->status;
}

}  // namespace ridge
