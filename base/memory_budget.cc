#include "base/memory_budget.h"

#include <algorithm>

namespace ridge {
namespace {

// Of a write, at once: in the router, the tail, the frame, its compressed form and a link.
constexpr size_t kCopiesInTransit = 5;

}  // namespace

size_t MemoryBudget::cache_allowance(size_t more_in_transit) const {
  const size_t promised =
      Load(quiet_overhead_) + kCopiesInTransit * (Load(transit_) + more_in_transit);
  const size_t taken = std::max(Load(peak_overhead_), promised);
  return std::max(target() - std::min(target(), taken), ceiling_ / 16);
}

bool MemoryBudget::overdrawn(size_t more_in_transit) const {
  // What they have freed since the last observation may still be resident.
  const size_t held = std::max(cached(), Load(observed_cached_));
  return held > cache_allowance(more_in_transit) + Load(unfreeable_) + ceiling_ / 16;
}

bool MemoryBudget::IsTight(size_t resident_bytes) const {
  return resident_bytes + (kCopiesInTransit - 1) * Load(transit_) > target();
}

void MemoryBudget::Observe(size_t resident_bytes) {
  observed_cached_ = cached();
  const size_t overhead = resident_bytes - std::min(resident_bytes, cached());
  // What cuts and compactions borrow comes and goes, so it returns to the cache slowly.
  const size_t peak = Load(peak_overhead_);
  peak_overhead_ = overhead >= peak ? overhead : peak - (peak - overhead) / 64;
  if (Load(transit_) < transit_limit() / 4) quiet_overhead_ = overhead;
}

}  // namespace ridge
