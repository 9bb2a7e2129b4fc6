#include <catch2/catch.hpp>
#include <set>

#include "tests/support/sim_crash_points.h"
#include "tests/support/sim_writers.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

// Starts a cluster on `disks`, reads every copy, and returns what is wrong, or nothing.
std::string ProblemAfterRecovery(SimOptions options, SimDisks disks, SimLedger ledger) {
  SimCluster cluster(options, std::move(disks));
  if (const absl::Status status = cluster.Start(); !status.ok()) return status.ToString();
  SimClient client(cluster);
  for (int copy = 0; copy < options.plan.copies; ++copy) {
    if (copy > 0) Must(cluster.PassPrimariesOn());
    if (std::string problem = ledger.Audit(client); !problem.empty()) return problem;
  }
  return "";
}

// Requires a sound recovery from a power cut at each step.
SimCrashPoints CutPowerAtEveryStep(SimCluster& cluster, Loss loss, const SimLedger& ledger) {
  return {cluster, loss, [options = cluster.options(), &ledger](SimDisks disks) mutable {
            ++options.seed;
            CAPTURE(options.seed);
            const std::string problem = ProblemAfterRecovery(options, std::move(disks), ledger);
            if (!problem.empty()) FAIL(problem);
          }};
}

// Watches a node's syncs, to show that a test has reached what it is meant to cover.
class Coverage {
 public:
  explicit Coverage(FakeDisk& disk) : disk_(disk) {
    disk.IgnoreSyncs([this](const std::string& path) {
      if (path.starts_with("/data/log/") && path.ends_with(".wal")) segments_.insert(path);
      if (path.ends_with(".spare.tmp")) ++new_files_;
      if (path.find("/draft-") != std::string::npos) cuts_.insert(path);
      return false;
    });
  }
  ~Coverage() { disk_.IgnoreSyncs(nullptr); }

  bool reused_a_segment() const { return segments_.size() > new_files_ + kOpenAtFirst; }
  size_t segments() const { return segments_.size(); }
  size_t cuts() const { return cuts_.size(); }

 private:
  // Each worker's segment may be older than the watch.
  static constexpr size_t kOpenAtFirst = 2;

  FakeDisk& disk_;
  std::set<std::string> segments_;
  std::set<std::string> cuts_;
  size_t new_files_ = 0;
};

TEST_CASE("a power cut at any step of log writes and cuts loses no acknowledged write") {
  const Loss loss = GENERATE(Loss::kDropUnsynced, Loss::kTear);
  SimCluster cluster({.seed = static_cast<uint64_t>(loss) * 10'000});
  Must(cluster.Start());
  SimLedger ledger;
  SimWriters writers(cluster, ledger);
  const Coverage coverage(cluster.disk(0));
  const SimCrashPoints points = CutPowerAtEveryStep(cluster, loss, ledger);
  writers.Write(120);
  for (int more = 0; more < 20 && coverage.cuts() < 3; ++more) writers.Write(10);
  CHECK(coverage.reused_a_segment());
  CHECK(coverage.cuts() >= 3);
  CHECK(points.visited() > 200);
}

TEST_CASE("a power cut at any step round a failed sync loses no acknowledged write") {
  SimCluster cluster({.workers = 1, .max_dirty_bytes = 1 << 20});
  Must(cluster.Start());
  SimLedger ledger;
  SimClient client(cluster);
  int syncs = 0;
  // Twice in a row, so that a segment with no frames is abandoned too.
  cluster.disk(0).FailSyncs(
      [&](const std::string& path) { return path.ends_with(".wal") && ++syncs % 5 >= 3; });
  const SimCrashPoints points =
      CutPowerAtEveryStep(cluster, GENERATE(Loss::kNone, Loss::kTear), ledger);
  while (syncs < 6) {
    const std::string key = "key" + std::to_string(syncs);
    const std::string write = ledger.NextWrite(key, cluster.scheduler());
    std::string reply = client.Call(write);
    while (reply.starts_with("-NOSPACE")) reply = client.Call(write);
    REQUIRE(!reply.starts_with('-'));
    ledger.Acknowledge(key);
  }
  cluster.disk(0).FailSyncs(nullptr);
  CHECK(points.visited() > 30);
}

TEST_CASE("three nodes that lose power at once, at any step, end with equal and complete copies") {
  const Loss loss = Loss::kTear;
  SimCluster cluster({.seed = static_cast<uint64_t>(loss) * 10'000,
                      .plan = {.expect = 3, .copies = 3, .shards = 2},
                      .workers = 1});
  Must(cluster.Start());
  SimLedger ledger;
  SimWriters writers(cluster, ledger);
  writers.Write(100);
  const SimCrashPoints points = CutPowerAtEveryStep(cluster, loss, ledger);
  const Coverage coverage(cluster.disk(0));
  do {
    writers.Write(5);
  } while (coverage.cuts() == 0 || coverage.segments() < 2);
  CHECK(points.visited() > 50);
}

TEST_CASE("a power cut at any step of the first start leaves a directory that starts") {
  SimCluster cluster({});
  const SimLedger ledger;
  SimCrashPoints points =
      CutPowerAtEveryStep(cluster, GENERATE(Loss::kDropUnsynced, Loss::kTear), ledger);
  Must(cluster.Start());
  points.VisitPending();
  CHECK(SimClient(cluster).Call("DBSIZE") == "0");
  CHECK(points.visited() > 50);
}

TEST_CASE("a power cut at any step of recovery loses no acknowledged write") {
  const auto [first, second] =
      GENERATE(table<Loss, Loss>({{Loss::kTear, Loss::kTear}, {Loss::kNone, Loss::kDropUnsynced}}));
  SimCluster cluster({});
  Must(cluster.Start());
  SimLedger ledger;
  SimWriters(cluster, ledger).Write(100);
  cluster.CrashAll(first);
  SimCrashPoints points = CutPowerAtEveryStep(cluster, second, ledger);
  Must(cluster.Start());
  points.VisitPending();
  SimClient client(cluster);
  CHECK(ledger.Audit(client).empty());
  CHECK(points.visited() > 30);
}

TEST_CASE("what is served after a process crash at any step survives a later power cut") {
  SimCluster cluster({});
  Must(cluster.Start());
  SimLedger ledger;
  SimWriters writers(cluster, ledger);
  writers.Write(100);
  const SimCrashPoints points(cluster, Loss::kNone, [&](SimDisks disks) {
    SimCluster restarted(cluster.options(), std::move(disks));
    Must(restarted.Start());
    SimLedger served = ledger;
    SimClient client(restarted);
    REQUIRE_THAT(served.Audit(client), Catch::Equals(""));
    restarted.CrashAll(Loss::kDropUnsynced);
    REQUIRE_THAT(ProblemAfterRecovery(cluster.options(), std::move(restarted.disks()), served),
                 Catch::Equals(""));
  });
  writers.Write(40);
  CHECK(points.visited() > 50);
}

TEST_CASE("tails that differ are reconciled through one power cut after another") {
  SimCluster cluster({.seed = GENERATE(1U, 2U), .plan = kThreeCopies});
  SimScheduler& scheduler = cluster.scheduler();
  Must(cluster.Start());
  SimLedger ledger;
  for (int life = 0; life < 8; ++life) {
    CAPTURE(cluster.options().seed, life);
    SimWriters writers(cluster, ledger);
    writers.Write(1 + scheduler.Below(40));
    // Some disks fall behind. Then power fails, and fails again while the logs are compared.
    for (int cuts = 0; cuts < 2; ++cuts) {
      cluster.node(scheduler.Below(3)).Hold(SimThread::kLog, true);
      cluster.node(scheduler.Below(3)).Hold(SimThread::kLog, true);
      scheduler.RunFor(Duration(scheduler.Below(40)));
      cluster.CrashAll(Loss::kTear);
      Must(cluster.Start());
    }
    SimClient client(cluster);
    for (int copy = 0; copy < 3; ++copy) {
      REQUIRE_THAT(ledger.Audit(client), Catch::Equals(""));
      Must(cluster.PassPrimariesOn());
    }
  }
}

TEST_CASE("the audit reports a lost write when the log's syncs do nothing") {
  SimCluster cluster(
      {.segment_bytes = 1 << 18, .log_budget_bytes = 1 << 22, .max_dirty_bytes = 1 << 20});
  Must(cluster.Start());
  cluster.disk(0).IgnoreSyncs([](const std::string& path) { return path.ends_with(".wal"); });
  SimLedger ledger;
  SimWriters(cluster, ledger).Write(20);
  cluster.CrashAll(Loss::kDropUnsynced);
  CHECK_THAT(ProblemAfterRecovery(cluster.options(), std::move(cluster.disks()), ledger),
             Catch::StartsWith("lost write"));
}

TEST_CASE("the audit reports a lost write when a store's syncs do nothing") {
  SimCluster cluster({.workers = 1});
  Must(cluster.Start());
  const auto copy = static_cast<uint32_t>(cluster.map().shards[0].copies[0].id);
  cluster.disk(0).IgnoreSyncs([store = "/data/shards/" + std::to_string(copy)](
                                  const std::string& path) { return path.starts_with(store); });
  SimLedger ledger;
  SimWriters(cluster, ledger).Write(40);
  // The other shard pushes this one's entries out of the log, or recovery would notice a gap.
  SimClient client(cluster);
  for (int count = 0; count < 50; ++count) client.Call("INCR " + cluster.KeyIn(1));
  cluster.CrashAll(Loss::kDropUnsynced);
  CHECK_THAT(ProblemAfterRecovery(cluster.options(), std::move(cluster.disks()), ledger),
             Catch::StartsWith("lost write"));
}

}  // namespace
}  // namespace ridge
