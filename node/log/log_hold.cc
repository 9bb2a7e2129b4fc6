#include "node/log/log_hold.h"

namespace ridge {

LogHold::LogHold(NodeLog& log, CopyId copy) : log_(log), copy_(copy) {
  const std::lock_guard lock(log_.mutex_);
  after_ = log_.ledger_.Hold(copy_);
  scans_ = log_.ledger_.ScansOf(copy_);
}

LogHold::~LogHold() {
  const std::lock_guard lock(log_.mutex_);
  log_.ledger_.Release(copy_, after_);
}

bool LogHold::TakeScanned() {
  const std::lock_guard lock(log_.mutex_);
  const uint64_t scans = log_.ledger_.ScansOf(copy_);
  return std::exchange(scans_, scans) != scans;
}

}  // namespace ridge
