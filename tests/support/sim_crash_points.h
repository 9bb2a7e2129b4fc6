#pragma once

#include <functional>
#include <vector>

#include "tests/support/sim_cluster.h"

namespace ridge {

// Shows `visit` what a crash of all nodes would leave, after every step that the simulation makes
// on any node's disk. It is called between events, so the clients know what they knew at the step.
// No node crashes while this exists.
class SimCrashPoints {
 public:
  SimCrashPoints(SimCluster& cluster, Loss loss, std::function<void(SimDisks)> visit);
  SimCrashPoints(const SimCrashPoints&) = delete;
  SimCrashPoints& operator=(const SimCrashPoints&) = delete;
  ~SimCrashPoints();

  // Visits the steps that were made outside any event, as those of a start are.
  void VisitPending();
  int visited() const { return visited_; }

 private:
  std::unique_ptr<FakeDisk> ImageOf(size_t disk);

  SimCluster& cluster_;
  const Loss loss_;
  const std::function<void(SimDisks)> visit_;
  std::vector<SimDisks> pending_;  // Each has only the disk that made the step.
  uint64_t images_ = 0;
  int visited_ = 0;
};

}  // namespace ridge
