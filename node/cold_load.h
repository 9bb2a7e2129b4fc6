#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "node/shard.h"
#include "node/store/row_reader.h"

namespace ridge {

// What some commands found cold, on its way from the stores to the hot tier. It is filled on the
// worker, read on the load thread, and installed back on the worker.
class ColdLoad {
 public:
  // A key that the hot tier now records as missing. Whoever loaded it forgets it when done.
  struct Missing {
    Shard* shard;
    ColdNeeds::Key key;
  };

  bool empty() const { return parts_.empty(); }
  // `position` names the command, for PageFor.
  void Add(Shard& shard, uint32_t position, ColdNeeds needs);

  // Blocks.
  void Read();

  // Leaves out what a cut has outdated meanwhile; the command then finds it cold again.
  void Install(std::vector<Missing>& missing);
  const LoadedPage* PageFor(Shard& shard, uint32_t position) const;
  absl::Status StatusOf(Shard& shard) const;

 private:
  struct Part {
    uint64_t thaws = 0;
    SlotRange slots;
    std::vector<ColdNeeds::Key> wanted;
    std::vector<StoredKey> keys;
    absl::flat_hash_map<uint32_t, LoadedPage> pages;
    absl::Status status;

    absl::Status Read(Store& store);
  };

  absl::flat_hash_map<Shard*, Part> parts_;
};

}  // namespace ridge
