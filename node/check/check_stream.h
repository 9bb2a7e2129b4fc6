#pragma once

#include <absl/container/btree_set.h>

#include <utility>

#include "node/check/index_check.h"
#include "node/types/stream_id.h"

namespace ridge {

// Compares a stream's state with its entries, the two indexes of its consumers with each other, and
// those of its pending entries. A pending entry may outlast its entry, so that is not looked for.
class StreamCheck final : public IndexCheck {
 public:
  // With more groups and consumers than this, it does not check that what refers to one has one.
  static constexpr size_t kMostOwners = 100'000;

  void Add(const TreeEntry& entry, HashRest hash) override;
  std::string Fault(const Value& stream) const override;

 private:
  // A group's number, and that of one of its consumers or else 0.
  using Owner = std::pair<uint64_t, uint64_t>;

  void Declare(Owner owner);
  // The tree's order puts an owner before what refers to it.
  void ReferTo(Owner owner);

  absl::btree_set<Owner> owners_;
  bool has_orphan_ = false;
  bool has_stranger_ = false;
  uint64_t last_number_ = 0;
  uint64_t length_ = 0;
  StreamId last_id_;
  uint64_t consumer_balance_ = 0;
  uint64_t pending_balance_ = 0;
};

}  // namespace ridge
