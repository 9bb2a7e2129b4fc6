#include "base/memory_budget.h"

#include <algorithm>

namespace ridge {
namespace {

// Of a write, at once: in the router, the tail, the frame, its compressed form and a link.
constexpr size_t kCopiesInTransit = 5;

}  // namespace

size_t MemoryBudget::cache_allowance() const {
  const size_t promised = Load(quiet_overhead_) + kCopiesInTransit * Load(transit_);
  const size_t taken = std::max(Load(peak_overhead_), promised);
  return std::max(target() - std::min(target(), taken), ceiling_ / 16);
}

void MemoryBudget::Observe(size_t resident_bytes) {
  const size_t overhead = resident_bytes - std::min(resident_bytes, cached());
  // What cuts and compactions borrow comes and goes, so it returns to the cache slowly.
  const size_t peak = Load(peak_overhead_);
  peak_overhead_ = overhead >= peak ? overhead : peak - (peak - overhead) / 64;
  if (Load(transit_) < transit_limit() / 4) quiet_overhead_ = overhead;
}

}  // namespace ridge
