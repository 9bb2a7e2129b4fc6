#include "tests/chaos/run.h"

#include "base/random.h"
#include "node/keyspace/record_table.h"
#include "tests/chaos/inspection.h"
#include "tests/chaos/log_tap.h"
#include "tests/chaos/nemesis.h"
#include "tests/chaos/violation.h"

namespace ridge::chaos {
namespace {

constexpr Duration kStep{50};
constexpr Duration kLastFaultsEndWithin{250};
constexpr Duration kHealWithin{30'000};
// Damage that has yet to show can fail a command, and is then repaired.
constexpr int kLastTries = 3;

class Run {
 public:
  Run(Stage& stage, RunResult& result) : stage_(stage), result_(result) {}

  void Play() {
    while (scheduler_.Now() < nemesis_.end() + kLastFaultsEndWithin) Step();
    nemesis_.Relent();
    Await("finish stopping", [&] { return nemesis_.calm(); });
    stage_.Trace("the faults end");
    const Instant relented = scheduler_.Now();
    Await("heal", [&] { return IsHealthy(stage_); });
    workload_.Stop();
    Await("answer", [&] { return workload_.answered(); });
    AwaitRest();
    result_.healing_ms = (scheduler_.Now() - relented).count();
    for (int tries = 1; !workload_.UseEveryKey(); ++tries) {
      if (tries == kLastTries)
        Violated("the healed cluster fails commands{}", DescribeCopies(stage_));
      scheduler_.RunFor(Duration(1000));
      AwaitRest();
    }
    CheckHistory(workload_.history());
    stage_.cluster.AwaitPrimariesHome();
    AwaitRest();
    CheckCopiesAgree(stage_);
  }

 private:
  void Step() {
    scheduler_.RunFor(kStep);
    scheduler_.MoveWallClock(kStep);
    uint64_t& noted = stage_.tally[Count::kColdEdits];
    if (noted == 0 && AwaitsColdPage(stage_)) noted = 1;
  }

  void Await(std::string_view what, absl::FunctionRef<bool()> done) {
    for (const Instant give_up = scheduler_.Now() + kHealWithin; !done(); Step()) {
      if (scheduler_.Now() < give_up) continue;
      Violated("the cluster does not {}{}", what, DescribeCopies(stage_));
    }
  }

  void AwaitRest() {
    Await("come to rest",
          [&] { return stage_.cluster.IsServing(stage_.cluster.proxy()) && IsAtRest(stage_); });
  }

  Stage& stage_;
  RunResult& result_;
  SimScheduler& scheduler_ = stage_.scheduler;
  Workload workload_{stage_};
  Nemesis nemesis_{stage_, workload_};
};

}  // namespace

RunResult RunSeed(uint64_t seed, const RunOptions& options) {
  std::mt19937_64 ids(seed);
  seeded_random_ids = &ids;
  const uint64_t usual_hash_seed = std::exchange(key_hash_seed, ids());
  RunResult result;
  std::optional<Stage> stage;
  const auto tap = TapLog([&](bool is_error, std::string_view line) {
    if (stage) stage->Trace("{}", line);
    if (is_error && options.on_error) options.on_error(line);
  });
  try {
    stage.emplace(seed, options.traces);
    if (options.traces) SetLogLevel(Severity::kInfo);
    Run(*stage, result).Play();
  } catch (const std::runtime_error& violation) {
    result.violation = violation.what();
  }
  if (stage) {
    result.trace_hash = stage->scheduler.trace_hash();
    result.tally = stage->FinalTally();
  }
  stage.reset();
  key_hash_seed = usual_hash_seed;
  seeded_random_ids = nullptr;
  return result;
}

}  // namespace ridge::chaos
