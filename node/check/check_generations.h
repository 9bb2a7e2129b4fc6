#pragma once

#include <absl/container/btree_map.h>

#include <utility>

#include "node/check/findings.h"
#include "node/store/rows.h"
#include "node/store/store.h"

namespace ridge {

// Checks that no two keys have the same generation, and that every page is of some key's. It holds
// only so many generations, the lowest, and reads the records again for each further lot.
class GenerationCheck {
 public:
  GenerationCheck(Store& store, Findings& findings, size_t most_held = 500'000)
      : store_(store), findings_(findings), most_held_(most_held) {}

  // Takes each well-formed record, and the parts of its row's key.
  void Add(const rows::KeyParts& row, const Value& value);
  absl::Status Finish();

 private:
  absl::Status NameStrayPages();
  absl::Status AddAllAgain();

  Store& store_;
  Findings& findings_;
  const size_t most_held_;
  // The present lot.
  uint64_t first_ = 0;
  uint64_t last_ = UINT64_MAX;
  absl::btree_map<uint64_t, std::pair<Slot, int>> owners_;  // With the database.
};

}  // namespace ridge
