#include <catch2/catch.hpp>

#include "tests/support/sim_writers.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Catch::Contains;

// A lone node that has crashed, with all its data in several segments of its log.
struct Crashed {
  Crashed() {
    Must(cluster.Start());
    SimClient client(cluster);
    for (int count = 0; count < 20; ++count) client.Call("INCR counter");
    cluster.scheduler().RunFor(Duration(300));
    cluster.CrashAll(Loss::kDropUnsynced);
    segments = cluster.LogFiles(0, ".wal");
    REQUIRE(segments.size() >= 4);
  }

  std::string StartError() { return MessageOf(cluster.Start()); }

  SimCluster cluster{{.workers = 1, .log_budget_bytes = 1 << 20}};
  std::vector<std::string> segments;
};

TEST_CASE("a node recovers with another number of workers") {
  SimCluster cluster({.plan = GENERATE(ClusterPlan{1, 1, 4}, kThreeCopies)});
  Must(cluster.Start());
  SimLedger ledger;
  for (const int workers : {1, 4, 3, 5, 2}) {
    SimWriters(cluster, ledger).Write(60);
    if (workers == 3) Must(cluster.node(0).StopCleanly());
    cluster.CrashAll(Loss::kTear);
    cluster.options().workers = workers;
    Must(cluster.Start());
    SimClient client(cluster);
    REQUIRE_THAT(ledger.Audit(client), Catch::Equals(""));
  }
}

TEST_CASE_METHOD(Crashed, "a damaged frame refuses the start, and names its file") {
  const std::string& segment = segments[GENERATE(0, 2)];
  const uint64_t offset = GENERATE(0U, 20U, 42U) + GENERATE(0U, 4U) * kBlockBytes;
  cluster.disk(0).FlipByte(segment, offset);
  CHECK_THAT(StartError(), Contains(segment) && Contains("damaged"));
  cluster.disk(0).FlipByte(segment, offset);
  Must(cluster.Start());
  CHECK(SimClient(cluster).Call("GET counter") == "20");
}

TEST_CASE_METHOD(Crashed, "damage to the last write before a pause is not taken for a tear") {
  cluster.disk(0).FlipByte(segments.back(), 42);
  CHECK_THAT(StartError(), Contains(segments.back()) && Contains("damaged"));
}

TEST_CASE_METHOD(Crashed, "a finished segment that has lost its last frame refuses the start") {
  std::string bytes = Must(cluster.disk(0).Read(segments[1]));
  const size_t size = bytes.size();
  bytes.resize(bytes.rfind("RLOG"));
  if (GENERATE(false, true)) bytes.resize(size);
  Must(ReplaceFile(cluster.disk(0), segments[1], bytes));
  CHECK_THAT(StartError(), Contains(segments[1]) && Contains("damaged"));
}

TEST_CASE_METHOD(Crashed, "a truncated open segment refuses the start") {
  Must(ReplaceFile(cluster.disk(0), segments.back(), ""));
  CHECK_THAT(StartError(), Contains(segments.back()) && Contains("damaged"));
}

TEST_CASE("a last segment that is zeroed after a clean stop or a quiet spell refuses the start") {
  SimCluster cluster({.workers = 1});
  Must(cluster.Start());
  SimClient(cluster).Call("SET key value");
  if (GENERATE(false, true)) {
    Must(cluster.node(0).StopCleanly());
  } else {
    cluster.scheduler().RunFor(Duration(2000));
  }
  cluster.CrashAll(Loss::kDropUnsynced);
  const std::string last = cluster.LogFiles(0, ".wal").back();
  Must(ReplaceFile(cluster.disk(0), last, std::string(cluster.options().segment_bytes, '\0')));
  CHECK_THAT(MessageOf(cluster.Start()), Contains(last) && Contains("damaged"));
}

TEST_CASE_METHOD(Crashed, "a missing segment refuses the start, and is named") {
  const std::string missing = segments[GENERATE(0, 1, 2) * (segments.size() - 1) / 2];
  Must(cluster.disk(0).Remove(missing));
  CHECK_THAT(StartError(), Contains(missing) && Contains("missing"));
}

TEST_CASE_METHOD(Crashed, "a log that is gone altogether refuses the start") {
  Must(cluster.disk(0).Rename("/data/log", "/elsewhere"));
  CHECK_THAT(StartError(), Contains("/data/log/roll"));
}

TEST_CASE_METHOD(Crashed, "a missing identity refuses the start, and is named") {
  Must(cluster.disk(0).Remove("/data/identity"));
  CHECK_THAT(StartError(), Contains("/data/identity"));
}

TEST_CASE("a node that is back with an older disk never makes the cluster serve old data") {
  const int older = GENERATE(0, 1);
  const int later_writes = GENERATE(1, 40);
  const bool all_restart = GENERATE(false, true);
  CAPTURE(older, later_writes, all_restart);
  SimCluster cluster({.plan = kThreeCopies, .request_timeout = Duration(1000)});
  Must(cluster.Start());
  const std::string key = cluster.KeyIn(0);
  SimClient writer(cluster);
  writer.Call("SET " + key + " 0");
  std::unique_ptr<FakeDisk> backup = cluster.disk(older).AfterPowerCut(Loss::kNone, 0);
  for (int count = 0; count < later_writes; ++count) writer.Call("INCR " + key);

  all_restart ? cluster.CrashAll(Loss::kNone) : cluster.Crash(older, Loss::kNone);
  cluster.disks()[older] = std::move(backup);
  Must(cluster.Start());
  for (int node = 0; node < 3; ++node) {
    CHECK_THAT(SimClient(cluster, node).Call("GET " + key),
               Catch::Equals(std::to_string(later_writes)) || Catch::StartsWith("-TRYAGAIN"));
  }
  cluster.AwaitPrimariesHome();
  CHECK(SimClient(cluster, 2).Call("INCR " + key) == std::to_string(later_writes + 1));
}

}  // namespace
}  // namespace ridge
