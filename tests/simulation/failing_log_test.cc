#include <catch2/catch.hpp>

#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

bool IsSegment(const std::string& path) { return path.ends_with(".wal"); }
bool IsInLog(const std::string& path) { return path.starts_with("/data/log"); }

TEST_CASE("a write that one log cannot take waits for it or goes on without it, and counts once") {
  const int failing = GENERATE(0, 1);
  SimCluster cluster({.plan = kThreeCopies});
  Must(cluster.Start());
  SimClient client(cluster, 2);
  const std::string key = cluster.KeyIn(0);
  REQUIRE(client.Call("INCR " + key) == "1");
  cluster.scheduler().RunFor(Duration(500));
  const size_t files = cluster.LogFiles(failing).size();

  FakeDisk& disk = cluster.disk(failing);
  const auto filter = GENERATE(&IsSegment, &IsInLog);
  GENERATE(false, true) ? disk.FailWrites(filter) : disk.FailSyncs(filter);
  client.Send("INCR " + key);
  cluster.scheduler().RunFor(Duration(3000));
  CHECK(client.arrived() == 0);
  if (GENERATE(false, true)) cluster.scheduler().RunUntil([&] { return client.arrived() > 0; });
  CHECK(cluster.LogFiles(failing).size() <= files + 2);

  disk.FailWrites(nullptr);
  disk.FailSyncs(nullptr);
  CHECK(client.Receive() == "2");
  cluster.AwaitHealthy();
  cluster.CrashAll(Loss::kDropUnsynced);
  Must(cluster.Start());
  for (int copy = 0; copy < 3; ++copy) {
    CHECK(SimClient(cluster).Call("GET " + key) == "2");
    Must(cluster.PassPrimariesOn());
  }
}

TEST_CASE("a node stops while its log fails, and starts again without the failed write") {
  SimCluster cluster({.workers = 1});
  Must(cluster.Start());
  SimClient client(cluster);
  client.Call("SET key kept");
  cluster.disk(0).FailSyncs(IsSegment);
  CHECK_THAT(client.Call("SET key failed"), Catch::StartsWith("-"));
  Must(cluster.node(0).StopCleanly());
  cluster.CrashAll(Loss::kNone);
  Must(cluster.Start());
  CHECK(SimClient(cluster).Call("GET key") == "kept");
}

TEST_CASE("a node starts and serves reads on a disk that is completely full") {
  SimCluster cluster({.segment_bytes = 512 << 10, .log_budget_bytes = 4 << 20});
  Must(cluster.Start());
  SimClient(cluster).Call("SET key kept");
  cluster.scheduler().RunFor(Duration(500));
  cluster.CrashAll(Loss::kTear);
  cluster.disk(0).LeaveFree(0);
  Must(cluster.Start());
  CHECK(SimClient(cluster).Call("GET key") == "kept");
}

}  // namespace
}  // namespace ridge
