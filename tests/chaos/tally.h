#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ridge::chaos {

// What runs have exercised.
enum class Count {
  kVirtualMs,
  kFaults,
  kCrashes,
  kCleanStops,
  kDisksTaken,
  kReplies,
  kTryAgain,
  kUncertain,
  kRepeatedReplies,
  kFailovers,
  kHandovers,
  kDemotions,
  kLogCatchUps,
  kCheckpoints,
  kReplacements,
  kReopenedCopies,
  kCuts,
  kColdEdits,
};

// In the same order.
inline constexpr auto kCountNames = std::to_array<std::string_view>({
    "virtual milliseconds",
    "faults",
    "crashes",
    "clean stops",
    "disks lost, turned back or damaged",
    "replies",
    "-TRYAGAIN replies",
    "-UNCERTAIN replies",
    "retries answered from kept replies",
    "failovers",
    "handovers",
    "demoted backups",
    "learners caught up from the log",
    "checkpoints adopted",
    "copies replaced on another node",
    "copies reopened",
    "cuts",
    "seeds with a copy seen waiting for a cold page",
});

struct Tally {
  uint64_t& operator[](Count count) { return counts[static_cast<size_t>(count)]; }
  void Add(const Tally& other) {
    for (size_t at = 0; at < counts.size(); ++at) counts[at] += other.counts[at];
  }

  std::array<uint64_t, kCountNames.size()> counts{};
};

}  // namespace ridge::chaos
