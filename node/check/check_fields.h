#pragma once

#include "node/check/index_check.h"

namespace ridge {

// Compares the two indexes of a hash's field deadlines with each other, with its FieldDeadlines,
// and with the deadline of its record.
class FieldDeadlineCheck final : public IndexCheck {
 public:
  void Add(const TreeEntry& entry, HashRest hash) override;
  std::string Fault(const Value& hash) const override {
    return Agree(hash) ? "" : "is at odds with its fields' deadlines";
  }

 private:
  bool Agree(const Value& hash) const;

  uint64_t dated_ = 0;
  UnixMs earliest_ = kNoDeadline;
  uint64_t balance_ = 0;
};

}  // namespace ridge
