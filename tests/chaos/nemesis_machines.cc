// The faults of processes, clocks and disks.

#include "base/logging.h"
#include "tests/chaos/inspection.h"
#include "tests/chaos/nemesis.h"

namespace ridge::chaos {

void Nemesis::KillAll(const std::vector<int>& numbers) {
  if (scheduler_.OneIn(2)) return supervisor_.KillAtDiskStep(numbers, AnyLoss(), Span());
  for (const int number : numbers) supervisor_.Kill(number, AnyLoss(), Span());
}

void Nemesis::Crash(int victim) {
  scheduler_.OneIn(12) ? supervisor_.Kill(cluster_.proxy(), Loss::kNone, Span())
                       : KillAll({victim});
}

void Nemesis::CrashSeveral(int victim) {
  std::vector<int> numbers{victim};
  const bool all = scheduler_.OneIn(2);
  for (int number = 0; number < cluster_.size(); ++number) {
    if (number != victim && (all || scheduler_.OneIn(2))) numbers.push_back(number);
  }
  KillAll(numbers);
}

void Nemesis::Terminate(int victim) {
  supervisor_.Terminate(scheduler_.OneIn(12) ? cluster_.proxy() : victim, Span());
}

void Nemesis::Pause(int victim) {
  if (scheduler_.OneIn(8)) victim = cluster_.proxy();
  if (!cluster_.IsServing(victim)) return;
  const Duration time = Span();
  stage_.Trace("PAUSE {} for {}", victim, time.count());
  SimNode& node = cluster_.node(victim);
  node.Pause(true);
  supervisor_.Later(victim, time, [&node] { node.Pause(false); });
}

void Nemesis::Hold(int number, SimThread thread, Duration time) {
  if (!cluster_.IsServing(number)) return;
  stage_.Trace("PAUSE thread {} of {} for {}", static_cast<int>(thread), number, time.count());
  SimNode& node = cluster_.node(number);
  node.Hold(thread, true);
  troubled_until_ = std::max(troubled_until_, scheduler_.Now() + time);
  supervisor_.Later(number, time, [&node, thread] { node.Hold(thread, false); });
}

void Nemesis::PauseThread(int victim) {
  const auto any = static_cast<SimThread>(scheduler_.Below(kSimThreads));
  // Now and then for long enough that it is given up as slow, or as hung.
  const Duration time = scheduler_.OneIn(12) ? Duration(stage_.Pick({5000, 11'000})) : Span();
  Hold(victim, stage_.Pick({SimThread::kLog, SimThread::kLoop, any, any}), time);
}

void Nemesis::JumpWallClock(int victim) {
  if (!cluster_.IsUp(victim)) return;
  const Duration most(stage_.Pick({1000, 1'000'000}));
  cluster_.node(victim).clock().wall_ahead = scheduler_.UpTo(2 * most) - most;
}

void Nemesis::SendAway(int victim) {
  if (away_ || !cluster_.IsUp(victim)) return;
  away_ = victim;
  supervisor_.Kill(victim, AnyLoss(), std::nullopt);
}

bool Nemesis::MayTakeDisk(int victim) {
  const bool may = cluster_.options().plan.copies > 1 && cluster_.IsServing(victim) &&
                   cluster_.maps().quiet() && supervisor_.calm() && IsHealthy(stage_) &&
                   !HasDamage(stage_);
  if (!may) return false;
  ++stage_.tally[Count::kDisksTaken];
  if (scheduler_.OneIn(3)) {
    scheduler_.Soon([this] { CrashSeveral(AnyNode()); });
  } else if (scheduler_.OneIn(2)) {
    Aim(scheduler_.UpTo(Duration(stage_.Pick({0, 100}))), std::nullopt);
  }
  return true;
}

void Nemesis::LoseDisk(int victim) {
  if (!MayTakeDisk(victim)) return;
  const bool only_log = scheduler_.OneIn(3);
  stage_.Trace("LOSE the {} of {}", only_log ? "log" : "disk", victim);
  supervisor_.Kill(victim, AnyLoss(), Span());
  if (only_log) {
    const std::string roll = std::string(SimNode::kDirectory) + "/log/roll";
    RIDGE_CHECK(ReplaceFile(cluster_.disk(victim), roll, "garbled").ok());
  } else {
    cluster_.disks()[victim] = std::make_unique<FakeDisk>();
  }
}

// The power fails everywhere while the other disks lag, and the one that kept up does not survive.
void Nemesis::LoseFastestDisk(int victim) {
  const Duration lag = Duration(20) + scheduler_.UpTo(Duration(100));
  for (int other = 0; other < cluster_.size(); ++other) {
    if (other != victim) Hold(other, SimThread::kLog, 2 * lag);
  }
  workload_.Prod();
  scheduler_.After(lag, [this, victim] {
    if (scheduler_.Now() >= end_ || !MayTakeDisk(victim)) return;
    stage_.Trace("LOSE the disk of {}, and the power", victim);
    for (int number = 0; number < cluster_.size(); ++number) {
      supervisor_.Kill(number, Loss::kTear, Span());
    }
    cluster_.disks()[victim] = std::make_unique<FakeDisk>();
  });
}

void Nemesis::TurnDiskBack(int victim) {
  if (!backups_[victim] || !MayTakeDisk(victim)) return;
  stage_.Trace("TURN BACK the disk of {}", victim);
  // Its primary may go too, and leave it next in line before anyone has checked it.
  const int primary = AnyPrimary();
  const bool tempts = primary != victim && scheduler_.OneIn(2);
  supervisor_.Kill(victim, AnyLoss(), tempts ? Duration(0) : Span());
  cluster_.disks()[victim].swap(backups_[victim]);
  if (tempts) supervisor_.Kill(primary, AnyLoss(), Duration(500) + Span());
}

void Nemesis::DamageStore(int victim) {
  const std::vector<ShardConfig>& shards = cluster_.map().shards;
  const ShardConfig& shard = shards[scheduler_.Below(shards.size())];
  const CopyConfig* copy = shard.CopyOn(cluster_.map().nodes[victim].id);
  if (copy == nullptr || !MayTakeDisk(victim)) return;
  // Of two copies, one whose damage has yet to show could be left as the only one in sync.
  const bool fatal = shard.homes.size() < 3 || scheduler_.OneIn(2);
  stage_.Trace("DAMAGE copy {}{}", static_cast<uint32_t>(copy->id), fatal ? " fatally" : "");
  stage_.damaged_shards.insert(shard.id);
  if (fatal) supervisor_.Kill(victim, AnyLoss(), Span());
  Damage(stage_, *copy, fatal ? StoreDamage::kFatal : StoreDamage::kInRecords);
}

}  // namespace ridge::chaos
