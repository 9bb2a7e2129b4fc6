#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string>

#include "node/keyspace/tree_page.h"
#include "node/keyspace/value.h"

namespace ridge {

// Checks what a type builds on its tree, in bounded memory. Two indexes are compared by a balance:
// hashes of one's entries are added, and those of the other's subtracted.
class IndexCheck {
 public:
  // Hashes a key or value, however long, but for its first `skipped` bytes.
  using HashRest = absl::FunctionRef<uint64_t(const EntryPart& part, size_t skipped)>;

  virtual ~IndexCheck() = default;
  // Takes each entry of the leaves, in order.
  virtual void Add(const TreeEntry& entry, HashRest hash) = 0;
  // Worded to follow the key's name, or empty.
  virtual std::string Fault(const Value& collection) const = 0;
};

}  // namespace ridge
