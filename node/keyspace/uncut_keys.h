#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <functional>
#include <string>
#include <vector>

#include "node/keyspace/key_page.h"

namespace ridge {

// The names of keys that the store may not hold yet, in order, for scans to merge with it. A slot
// is sorted only when a scan reaches it.
class UncutKeys {
 public:
  void Add(std::string_view key) {
    slots_[SlotOf(key)].unsorted.emplace_back(key);
    held_bytes_ += 2 * sizeof(std::string) + key.size();
  }
  // Roughly.
  size_t held_bytes() const { return held_bytes_; }

  // The page has names only: no types or deadlines.
  KeyPage List(const KeyPosition& from, size_t count);

 private:
  struct Names {
    std::vector<std::string> unsorted;
    absl::btree_set<std::string> sorted;
  };

  absl::btree_map<Slot, Names> slots_;
  size_t held_bytes_ = 0;
};

}  // namespace ridge
