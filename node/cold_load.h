#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "node/shard.h"

namespace ridge {

// What some commands found cold, on its way from the stores to the hot tier. It is filled on the
// worker, read on load threads, and installed back on the worker. Each part belongs to the
// Shard object that it was read from, so none reaches a shard that has replaced that one.
class ColdLoad {
 public:
  bool empty() const { return parts_.empty(); }
  // `position` names the command, for PageFor.
  void Add(Shard& shard, uint32_t position, ColdNeeds needs);
  // Every key that it wants stays pinned until it is installed.
  void set_pinned(bool pinned) { pinned_ = pinned; }

  size_t keys_wanted() const { return keys_wanted_; }
  // The most that one of its commands has found so far.
  size_t found_bytes() const { return found_bytes_; }
  // It is for first attempts, and has nothing that belongs to one command.
  bool can_be_shared() const { return !pinned_ && !has_pages_; }
  // Both can be shared, and `later` was begun after this one.
  void Absorb(ColdLoad later);

  // Into how many shares it is worth dividing, each to be read on a thread of its own.
  size_t shares() const;
  // Blocks. Stops once it has read about `room` bytes; the rest is found cold again.
  void Read(size_t share, int64_t room);

  // Returns how many bytes that added: none the second time.
  size_t Install();
  const LoadedPage* PageFor(Shard& shard, uint32_t position) const;
  // A gathered load reports no failure, which may be for another batch's key. Each batch then finds
  // its keys cold again, and loads them alone.
  absl::Status StatusOf(Shard& shard) const;

 private:
  struct Part {
    std::shared_ptr<Shard> shard;
    SlotRange slots;
    StoreView view;
    std::vector<ColdKey> wanted;
    std::vector<StoredKey> keys;
    absl::flat_hash_map<uint32_t, LoadedPage> pages;
    absl::Status status;

    absl::Status Read(int64_t& room);
  };

  Part& PartFor(Shard& shard, StoreView view);
  const Part* Find(Shard& shard) const;

  std::vector<Part> parts_;
  absl::flat_hash_map<Shard*, size_t> part_of_;
  size_t keys_wanted_ = 0;
  size_t found_bytes_ = 0;
  bool pinned_ = false;
  bool has_pages_ = false;
  bool gathered_ = false;
};

}  // namespace ridge
