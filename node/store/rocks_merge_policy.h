#pragma once

// Which sorted runs of a store to merge. Each cut adds a run that spans the store's whole key
// range. A read consults every run, and a merge rewrites all that it takes in.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace ridge {

// A store's backlog rises between these numbers of runs. At the second, cuts wait.
inline constexpr size_t kComfortableRuns = 12;
inline constexpr size_t kMaxRuns = 32;

double BacklogOf(size_t runs);

struct StoreShape {
  // The sizes of the runs, newest first.
  std::span<const uint64_t> runs;
  // How many of them, from the newest on, no merge is using.
  size_t idle_runs = 0;
  // As in the seal.
  uint64_t freed_bytes = 0;
  bool misfit = false;  // It is slow to read until it is rewritten.
};

// Adjacent runs that are to become one.
struct MergePlan {
  bool operator==(const MergePlan&) const = default;

  size_t first = 0;
  size_t count = 0;
  uint64_t bytes = 0;
};

// The merge that the store needs, among those that take in at most `max_bytes`.
std::optional<MergePlan> PlanMerge(const StoreShape& shape, uint64_t max_bytes);

// A merge of all runs, if that is worth its cost once the store is quiet.
std::optional<MergePlan> PlanTidying(const StoreShape& shape);
// The share of the store that such a merge may give back.
double GarbageShare(const StoreShape& shape);

}  // namespace ridge
