#include "tests/chaos/nemesis.h"

#include "node/replication/timing.h"

namespace ridge::chaos {

Nemesis::Nemesis(Stage& stage, Workload& workload)
    : stage_(stage),
      cluster_(stage.cluster),
      scheduler_(stage.scheduler),
      workload_(workload),
      supervisor_(stage),
      end_(scheduler_.Now() + Duration(1500 + scheduler_.Below(3000))),
      longest_lull_(stage.Pick({400, 1000, 2000})),
      strikes_left_(stage.Pick({4, 10, 25})),
      backups_(cluster_.size()) {
  const uint64_t rarity = stage.Pick({2, 3, 5});
  while (faults_.empty()) {
    for (const Fault fault : {&Nemesis::Isolate,         &Nemesis::Split,
                              &Nemesis::CutLink,         &Nemesis::BreakLinks,
                              &Nemesis::StallConnection, &Nemesis::SlowDown,
                              &Nemesis::CutOffMap,       &Nemesis::SlowDownMap,
                              &Nemesis::Crash,           &Nemesis::Crash,
                              &Nemesis::CrashSeveral,    &Nemesis::Terminate,
                              &Nemesis::Pause,           &Nemesis::PauseThread,
                              &Nemesis::JumpWallClock,   &Nemesis::SendAway,
                              &Nemesis::LoseDisk,        &Nemesis::TurnDiskBack,
                              &Nemesis::DamageStore,     &Nemesis::Flap,
                              &Nemesis::LoseFastestDisk}) {
      if (scheduler_.OneIn(rarity)) faults_.push_back(fault);
    }
  }
  supervisor_.set_moves(scheduler_.OneIn(3));
  for (int number = 0; number < cluster_.size(); ++number) {
    scheduler_.After(scheduler_.UpTo(longest_lull_ / 2), [this, number] {
      backups_[number] = cluster_.disk(number).AfterPowerCut(AnyLoss(), scheduler_.Below(1000));
    });
  }
  stage.OnChange(
      [this, odds = stage.Pick({2, 6, 1000})](const ShardConfig& before, const ShardConfig& after) {
        if (scheduler_.Now() >= end_) return;
        const int deposed =
            before.primary() == after.primary() ? -1 : cluster_.NumberOf(before.primary());
        if (flapping_ == deposed) {
          flapping_.reset();
          Deafen(deposed);
          workload_.Prod();
        }
        if (scheduler_.OneIn(3)) workload_.Prod();
        if (!scheduler_.OneIn(odds)) return;
        const std::vector<CopyConfig>& copies = (scheduler_.OneIn(2) ? before : after).copies;
        const CopyConfig copy = copies[scheduler_.OneIn(2) ? 0 : scheduler_.Below(copies.size())];
        Aim(scheduler_.UpTo(Duration(stage_.Pick({0, 10, 100}))), cluster_.NumberOf(copy.node));
      });
  StrikeNowAndThen();
}

void Nemesis::StrikeNowAndThen() {
  if (scheduler_.Now() >= end_) return;
  const Duration lull = scheduler_.UpTo(longest_lull_);
  Aim(lull, std::nullopt);
  scheduler_.After(lull, [this] { StrikeNowAndThen(); });
}

void Nemesis::Aim(Duration delay, std::optional<int> victim) {
  scheduler_.After(delay, [this, victim] {
    if (scheduler_.Now() >= end_ || strikes_left_-- <= 0) return;
    if (!scheduler_.OneIn(4)) workload_.Prod();
    const int chosen = victim.value_or(scheduler_.OneIn(3) ? AnyPrimary() : AnyNode());
    Duration lead = scheduler_.UpTo(8 * cluster_.options().usual_delay);
    if (scheduler_.OneIn(3)) {
      // So that the logs differ from each other, and from what is in memory, when it strikes.
      lead *= 3;
      for (int number = 0; number < cluster_.size(); ++number) {
        if (scheduler_.OneIn(3) == (number == chosen)) Hold(number, SimThread::kLog, 2 * lead);
      }
    }
    scheduler_.After(lead, [this, chosen] { Strike(chosen); });
  });
}

void Nemesis::Strike(int victim) {
  if (scheduler_.Now() >= end_) return;
  ++stage_.tally[Count::kFaults];
  (this->*faults_[scheduler_.Below(faults_.size())])(victim);
  if (scheduler_.OneIn(5)) Aim(scheduler_.UpTo(Duration(50)), std::nullopt);
  if (scheduler_.OneIn(5)) Aim(replication::kLease + scheduler_.UpTo(Duration(300)), std::nullopt);
}

int Nemesis::AnyPrimary() {
  const std::vector<ShardConfig>& shards = cluster_.map().shards;
  return cluster_.NumberOf(shards[scheduler_.Below(shards.size())].primary());
}

int Nemesis::AnyHostBut(int host) {
  const int other = static_cast<int>(scheduler_.Below(stage_.processes()));
  return other == host ? SimMapService::kHost : other;
}

Duration Nemesis::Span() {
  const auto [least, most] =
      stage_.Pick<std::pair<int, int>>({{0, 100}, {300, 800}, {300, 800}, {800, 2500}});
  const Duration left = std::max(end_ - scheduler_.Now(), Duration(0));
  return std::min(Duration(least + scheduler_.Below(most - least)), left + Duration(200));
}

void Nemesis::Relent() {
  if (!away_) return;
  const NodeId node = cluster_.map().nodes[*away_].id;
  const SimOptions& options = cluster_.options();
  const bool dispensable =
      cluster_.size() > options.plan.copies && options.replace_after < Duration(5000) &&
      cluster_.maps().quiet() &&
      std::ranges::none_of(
          cluster_.map().shards, [&](const auto& shard) { return shard.InSync(node); });
  if (!dispensable || scheduler_.OneIn(3)) supervisor_.Start(*away_);
}

}  // namespace ridge::chaos
