#pragma once

#include "node/keyspace/tree_page.h"
#include "node/keyspace/value.h"

namespace ridge {

// Compares the two indexes of a hash's field deadlines with each other, with its FieldDeadlines,
// and with the deadline of its record.
class FieldDeadlineCheck {
 public:
  // Takes each entry of the hash's leaves.
  void Add(const TreeEntry& entry);
  bool Agree(const Value& hash) const;

 private:
  uint64_t dated_ = 0;
  UnixMs earliest_ = kNoDeadline;
  // Hashes of one index's entries are added, and those of the other's subtracted.
  uint64_t balance_ = 0;
};

}  // namespace ridge
