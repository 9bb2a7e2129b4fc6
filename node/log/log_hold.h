#pragma once

#include "node/log/node_log.h"

namespace ridge {

// While this exists, the log keeps a copy's entries above the cut that it had at the start, even
// past the budget: their segments are thinned to what is needed. The oldest hold breaks when all
// thinned segments take more than NodeLog::kHeldBudgets, or the disk is short of room. No call
// blocks.
class LogHold {
 public:
  LogHold(NodeLog& log, CopyId copy);
  LogHold(const LogHold&) = delete;
  LogHold& operator=(const LogHold&) = delete;
  ~LogHold();

  CopyId copy() const { return copy_; }
  bool broken() const { return log_.LoggedAfter(copy_) > after_; }
  // Whether a Scan has asked for the copy since the last call.
  bool TakeScanned();

 private:
  NodeLog& log_;
  const CopyId copy_;
  LogIndex after_ = 0;
  uint64_t scans_ = 0;
};

}  // namespace ridge
