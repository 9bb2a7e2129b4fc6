#pragma once

#include <absl/container/btree_map.h>

#include <tuple>

#include "node/check/findings.h"
#include "node/store/store.h"

namespace ridge {

// Checks that every page belongs to one long string, and lies within its size. Pages are ordered by
// generation and records by key, so it gathers some strings' pages, and then looks for their
// owners.
class PageCheck {
 public:
  static constexpr size_t kMostStrings = 100'000;

  PageCheck(Store& store, Findings& findings) : store_(store), findings_(findings) {}

  // Pages come in the order of their rows. `end` is where this one ends in its string.
  absl::Status Add(Slot slot, int database, uint64_t generation, uint64_t end);
  // Checks those that were added.
  absl::Status Settle();

 private:
  using Name = std::tuple<Slot, int, uint64_t>;  // With the database and the generation.
  struct Pages {
    uint64_t end = 0;
    bool owned = false;
  };

  absl::Status FindOwners(Store::Cursor& cursor, Slot slot, int database);

  Store& store_;
  Findings& findings_;
  absl::btree_map<Name, Pages> strings_;
};

}  // namespace ridge
