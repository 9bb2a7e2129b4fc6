#include "tests/support/sim_crash_points.h"

#include <thread>

namespace ridge {

SimCrashPoints::SimCrashPoints(SimCluster& cluster, Loss loss, std::function<void(SimDisks)> visit)
    : cluster_(cluster), loss_(loss), visit_(std::move(visit)) {
  for (int number = 0; number < cluster.size(); ++number) {
    cluster.disk(number).OnStep([this, number, simulation = std::this_thread::get_id()] {
      // A compaction's step has no place in the order of events.
      if (std::this_thread::get_id() != simulation) return;
      pending_.emplace_back(cluster_.disks().size())[number] = ImageOf(number);
    });
  }
  cluster.scheduler().Observe([this] { VisitPending(); });
}

SimCrashPoints::~SimCrashPoints() {
  cluster_.scheduler().Observe(nullptr);
  for (int number = 0; number < cluster_.size(); ++number) cluster_.disk(number).OnStep(nullptr);
}

std::unique_ptr<FakeDisk> SimCrashPoints::ImageOf(size_t disk) {
  return cluster_.disks()[disk]->AfterPowerCut(loss_, (cluster_.options().seed << 32) + ++images_);
}

void SimCrashPoints::VisitPending() {
  for (SimDisks& disks : std::exchange(pending_, {})) {
    // An event touches one disk, so the others are as they were at the step.
    for (size_t at = 0; at < disks.size(); ++at) {
      if (!disks[at]) disks[at] = ImageOf(at);
    }
    ++visited_;
    visit_(std::move(disks));
  }
}

}  // namespace ridge
