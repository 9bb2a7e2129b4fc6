#include "node/store/rocks_merge_policy.h"

#include <algorithm>
#include <numeric>

namespace ridge {
namespace {

// A merge has a fixed cost in syncs, which smaller runs share with more others.
constexpr size_t kLeastRunsToMerge = 4;
// Rewriting a store of this size costs little more than a cut.
constexpr uint64_t kTinyStoreBytes = 1 << 20;
// So tidying rewrites at most 16 bytes for each that was written or freed.
constexpr double kLeastShareToTidy = 1.0 / 16;

uint64_t Sum(std::span<const uint64_t> runs) {
  return std::accumulate(runs.begin(), runs.end(), uint64_t{0});
}

// By how much a merge must outgrow its largest input. The number of times a row is rewritten is the
// logarithm of the store's size to this base, which gives way as runs pile up.
double LeastGrowth(size_t runs) {
  if (runs + 2 <= kComfortableRuns) return 3.5;
  return runs <= kComfortableRuns + 2 ? 2 : 1.2;
}

std::optional<MergePlan> Everything(const StoreShape& shape) {
  if (shape.runs.empty() || shape.idle_runs < shape.runs.size()) return std::nullopt;
  return MergePlan{0, shape.runs.size(), Sum(shape.runs)};
}

}  // namespace

double BacklogOf(size_t runs) {
  const size_t excess = std::clamp(runs, kComfortableRuns, kMaxRuns) - kComfortableRuns;
  return static_cast<double>(excess) / (kMaxRuns - kComfortableRuns);
}

double GarbageShare(const StoreShape& shape) {
  if (shape.runs.empty()) return 0;
  // Each newer row may hide an older one of its own size.
  const uint64_t total = Sum(shape.runs);
  const uint64_t garbage = std::min(total, total - shape.runs.back() + shape.freed_bytes);
  return static_cast<double>(garbage) / static_cast<double>(total);
}

std::optional<MergePlan> PlanMerge(const StoreShape& shape, uint64_t max_bytes) {
  if (const std::optional<MergePlan> all = Everything(shape); all && all->bytes <= max_bytes) {
    const bool mostly_freed = all->bytes > kTinyStoreBytes && shape.freed_bytes > all->bytes / 2;
    if (mostly_freed || (all->count >= kLeastRunsToMerge && GarbageShare(shape) > 0.5)) return all;
  }
  std::optional<MergePlan> widest;
  for (size_t first = 0; first < shape.idle_runs; ++first) {
    MergePlan plan{.first = first};
    uint64_t largest = 0;
    for (const uint64_t run : shape.runs.subspan(first, shape.idle_runs - first)) {
      ++plan.count;
      plan.bytes += run;
      largest = std::max(largest, run);
      const double growth = static_cast<double>(plan.bytes) / static_cast<double>(largest);
      const bool worthwhile = growth >= LeastGrowth(shape.runs.size()) && plan.bytes <= max_bytes;
      if (worthwhile && (!widest || plan.count > widest->count)) widest = plan;
    }
  }
  return widest;
}

std::optional<MergePlan> PlanTidying(const StoreShape& shape) {
  const std::optional<MergePlan> all = Everything(shape);
  const double share = GarbageShare(shape);
  if (!all || share == 0) return std::nullopt;
  return share >= kLeastShareToTidy || all->bytes <= kTinyStoreBytes ? all : std::nullopt;
}

}  // namespace ridge
