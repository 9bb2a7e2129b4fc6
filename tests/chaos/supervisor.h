#pragma once

#include <optional>
#include <vector>

#include "tests/chaos/stage.h"

namespace ridge::chaos {

// Ends processes and starts them again, as an init system would. A start takes its steps over some
// time, and waits for the map store. One that fails is a violation, unless a store was damaged.
class Supervisor {
 public:
  explicit Supervisor(Stage& stage);

  // Each does nothing to a process that is down. Without `down_for`, it stays down until Start.
  void Kill(int number, Loss loss, std::optional<Duration> down_for);
  void Terminate(int number, Duration down_for);
  // Kills the processes in the middle of what the first, a node, next does to its disk, or else
  // after a while.
  void KillAtDiskStep(const std::vector<int>& numbers, Loss loss, Duration down_for);
  void Start(int number);

  // `action` runs after `delay`, unless that life of the process has ended.
  void Later(int number, Duration delay, Task action);
  // Nodes may come back on other addresses.
  void set_moves(bool moves) { moves_ = moves; }
  // No kill or stop is under way.
  bool calm() const;

 private:
  struct Ambush {
    std::vector<int> numbers;
    Loss loss;
    Duration down_for;
    std::unique_ptr<FakeDisk> image;
  };

  void End(int number, Loss loss, std::optional<Duration> down_for);
  void Spring();
  void Join(int number);
  void Serve(int number, const std::shared_ptr<const ShardMap>& map);
  void CutOff(int number, Duration time);

  Stage& stage_;
  SimCluster& cluster_;
  SimScheduler& scheduler_;
  std::vector<uint64_t> lives_;
  std::optional<Ambush> ambush_;
  bool moves_ = false;
};

}  // namespace ridge::chaos
