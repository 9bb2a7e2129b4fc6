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
  void Add(std::string_view key) { slots_[SlotOf(key)].unsorted.emplace_back(key); }

  // The page has names only: no types or deadlines.
  KeyPage List(const KeyPosition& from, size_t count);

 private:
  struct Names {
    std::vector<std::string> unsorted;
    absl::btree_set<std::string> sorted;
  };

  absl::btree_map<Slot, Names> slots_;
};

}  // namespace ridge
