#include "node/store/rocks_merge_policy.h"

#include <algorithm>
#include <array>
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
struct Thrift {
  size_t from_runs;
  double least_growth;
};
constexpr std::array<Thrift, 3> kThrifts = {{{0, 3.5}, {9, 2}, {kComfortableRuns + 1, 1.2}}};

// A store that is behind takes the quickest way to fewer runs, since its backlog stays until the
// merge ends. Any other does at once what would otherwise take several merges.
bool Better(const MergePlan& plan, const MergePlan& other, bool behind) {
  if (!behind) return plan.count > other.count;
  return plan.bytes / (plan.count - 1) < other.bytes / (other.count - 1);
}

std::optional<MergePlan> BestGrowing(std::span<const uint64_t> runs, double least_growth,
                                     uint64_t max_bytes) {
  std::optional<MergePlan> best;
  for (size_t first = 0; first < runs.size(); ++first) {
    MergePlan plan{.first = first};
    uint64_t largest = 0;
    for (const uint64_t run : runs.subspan(first)) {
      ++plan.count;
      plan.bytes += run;
      largest = std::max(largest, run);
      const double growth = static_cast<double>(plan.bytes) / static_cast<double>(largest);
      if (growth < least_growth || plan.bytes > max_bytes) continue;
      if (!best || Better(plan, *best, runs.size() > kComfortableRuns)) best = plan;
    }
  }
  return best;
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
  const std::optional<MergePlan> all = Everything(shape);
  if (all && all->bytes <= max_bytes && all->count <= kComfortableRuns) {
    const bool mostly_freed = all->bytes > kTinyStoreBytes && shape.freed_bytes > all->bytes / 2;
    if (shape.misfit || mostly_freed ||
        (all->count >= kLeastRunsToMerge && GarbageShare(shape) > 0.5))
      return all;
  }
  for (const auto& [from_runs, least_growth] : kThrifts) {
    if (shape.idle_runs < from_runs) break;
    if (auto plan = BestGrowing(shape.runs.first(shape.idle_runs), least_growth, max_bytes))
      return plan;
  }
  return std::nullopt;
}

std::optional<MergePlan> PlanTidying(const StoreShape& shape) {
  const std::optional<MergePlan> all = Everything(shape);
  const double share = GarbageShare(shape);
  if (!all || share == 0) return std::nullopt;
  return share >= kLeastShareToTidy || all->bytes <= kTinyStoreBytes ? all : std::nullopt;
}

}  // namespace ridge
