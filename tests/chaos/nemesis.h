#pragma once

#include <optional>
#include <vector>

#include "tests/chaos/supervisor.h"
#include "tests/chaos/workload.h"

namespace ridge::chaos {

// Brings on faults of some kinds, which its seed chooses, for a few seconds. Many strike while
// writes are in flight, just after a change of the map, or when an earlier one's failover is due.
// It stays within Ridge's promises: a disk is taken only while no other is at risk.
class Nemesis {
 public:
  Nemesis(Stage& stage, Workload& workload);

  // No fault begins after this.
  Instant end() const { return end_; }
  // Called then. A node that is away comes back, unless the others can do without it.
  void Relent();
  // The partitions, pauses, stops and kills are over.
  bool calm() const { return supervisor_.calm() && scheduler_.Now() > troubled_until_; }

 private:
  using Fault = void (Nemesis::*)(int victim);

  void StrikeNowAndThen();
  void Aim(Duration delay, std::optional<int> victim);
  void Strike(int victim);
  int AnyNode() { return static_cast<int>(scheduler_.Below(cluster_.size())); }
  int AnyPrimary();
  // A process or the map store.
  int AnyHostBut(int host);
  // From a moment to a few seconds, often near a lease, and never far past the end.
  Duration Span();
  Loss AnyLoss() { return stage_.Pick({Loss::kNone, Loss::kDropUnsynced, Loss::kTear}); }

  void Block(int from, int to, Duration time, bool refuses);
  void Separate(const std::vector<int>& some, const std::vector<int>& others);
  void Isolate(int victim);
  void Flap(int victim);
  void Deafen(int victim);
  void Split(int victim);
  void CutLink(int victim);
  void BreakLinks(int victim);
  void StallConnection(int victim);
  void SlowDown(int victim);
  void CutOffMap(int victim);
  void SlowDownMap(int victim);

  void Hold(int number, SimThread thread, Duration time);
  void KillAll(const std::vector<int>& numbers);
  void Crash(int victim);
  void CrashSeveral(int victim);
  void Terminate(int victim);
  void Pause(int victim);
  void PauseThread(int victim);
  void JumpWallClock(int victim);
  void SendAway(int victim);
  bool MayTakeDisk(int victim);
  void LoseDisk(int victim);
  void LoseFastestDisk(int victim);
  void TurnDiskBack(int victim);
  void DamageStore(int victim);

  Stage& stage_;
  SimCluster& cluster_;
  SimScheduler& scheduler_;
  Workload& workload_;
  Supervisor supervisor_;
  const Instant end_;
  const Duration longest_lull_;
  std::vector<Fault> faults_;
  int strikes_left_;
  Instant troubled_until_;
  std::optional<int> away_;
  std::optional<int> flapping_;  // Is cut off again as it loses a shard.
  SimDisks backups_;
};

}  // namespace ridge::chaos
