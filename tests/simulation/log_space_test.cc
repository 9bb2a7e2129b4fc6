#include <catch2/catch.hpp>

#include "tests/support/sim_crash_points.h"
#include "tests/support/sim_writers.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

// Twice the budget, with an open segment and a spare for each worker, and room for thinned ones.
constexpr size_t kMostLogFiles = 16;

TEST_CASE("the log stays small under endless writes, cut by its budget alone") {
  SimCluster cluster(
      {.plan = GENERATE(ClusterPlan{1, 1, 4}, kThreeCopies), .max_dirty_bytes = size_t{1} << 30});
  Must(cluster.Start());
  SimLedger ledger;
  SimWriters writers(cluster, ledger);
  for (int round = 0; round < 30; ++round) {
    writers.Write(30);
    for (int node = 0; node < cluster.size(); ++node) {
      REQUIRE(cluster.LogFiles(node).size() <= kMostLogFiles);
    }
  }
  cluster.CrashAll(Loss::kTear);
  Must(cluster.Start());
  SimClient client(cluster);
  CHECK_THAT(ledger.Audit(client), Catch::Equals(""));
}

TEST_CASE("an idle shard does not pin the log") {
  SimCluster cluster({.workers = GENERATE(1, 2), .max_dirty_bytes = size_t{1} << 30});
  Must(cluster.Start());
  SimClient client(cluster);
  client.Call("SET " + cluster.KeyIn(0) + " idle");
  for (int count = 0; count < 200; ++count) client.Call("INCR " + cluster.KeyIn(1));
  CHECK(cluster.LogFiles(0).size() <= kMostLogFiles);
  cluster.CrashAll(Loss::kDropUnsynced);
  Must(cluster.Start());
  CHECK(SimClient(cluster).Call("MGET " + cluster.KeyIn(0) + " " + cluster.KeyIn(1)) == "idle 200");
}

TEST_CASE("writes wait while cuts are behind, and then go on") {
  // On a lone node, and on a backup of the only shard.
  const int slow = GENERATE(0, 1);
  SimCluster cluster({.plan = {.expect = slow + 1, .copies = slow + 1, .shards = 1}});
  Must(cluster.Start());
  SimClient client(cluster);
  cluster.node(slow).Hold(SimThread::kCut, true);
  int sent = 0;
  do {
    REQUIRE(cluster.LogFiles(slow).size() <= kMostLogFiles);
    client.Send("INCR counter");
    cluster.scheduler().RunFor(Duration(200));
  } while (static_cast<int>(client.arrived()) == ++sent);
  CHECK(SimClient(cluster).Call("GET other") == SimClient::kNil);
  if (slow == 0) CHECK(SimClient(cluster).Call("GET counter") == std::to_string(sent - 1));
  cluster.node(slow).Hold(SimThread::kCut, false);
  CHECK(client.Receive(sent).back() == std::to_string(sent));
}

// Three nodes with two copies of each shard. Node 0 leads shard 0, whose backup hangs with a write
// in flight, and backs another shard that is still healthy.
struct StuckShard {
  explicit StuckShard(int workers)
      : cluster({.plan = {.expect = 3, .copies = 2, .shards = 3},
                 .workers = workers,
                 .max_dirty_bytes = size_t{1} << 30}) {
    Must(cluster.Start());
    const NodeId hung_id = cluster.map().shards[0].copies[1].node;
    const int hung = cluster.map().nodes[1].id == hung_id ? 1 : 2;
    REQUIRE(cluster.map().shards[3 - hung].CopyOn(hung_id) == nullptr);
    healthy_key = cluster.KeyIn(3 - hung);
    SimClient client(cluster);
    REQUIRE(client.Call("SET " + cluster.KeyIn(0, 1) + " acknowledged") == "OK");
    cluster.node(hung).Hold(SimThread::kLoop, true);
    client.Send("SET " + cluster.KeyIn(0, 2) + " logged");
    cluster.scheduler().RunFor(Duration(100));
  }

  void IncrementTo(int total) {
    SimClient client(cluster);
    for (; increments < total; ++increments) {
      REQUIRE(client.Call("INCR " + healthy_key) == std::to_string(increments + 1));
    }
  }

  void RequireAllOn(SimDisks disks) {
    SimCluster recovered(cluster.options(), std::move(disks));
    Must(recovered.Start());
    SimClient client(recovered);
    for (int copy = 0; copy < 2; ++copy) {
      REQUIRE(client.Call("GET " + cluster.KeyIn(0, 1)) == "acknowledged");
      REQUIRE(client.Call("GET " + cluster.KeyIn(0, 2)) == "logged");
      REQUIRE(std::stoi(client.Call("GET " + healthy_key)) >= increments);
      Must(recovered.PassPrimariesOn());
    }
  }

  SimCluster cluster;
  std::string healthy_key;
  int increments = 0;
};

TEST_CASE("a stuck shard neither stops the others nor loses anything") {
  StuckShard stuck(GENERATE(1, 2));
  stuck.IncrementTo(400);
  CHECK(stuck.cluster.LogFiles(0).size() <= kMostLogFiles);
  stuck.cluster.CrashAll(Loss::kTear);
  stuck.RequireAllOn(std::move(stuck.cluster.disks()));
}

TEST_CASE("a power cut at any step of thinning a segment loses nothing") {
  StuckShard stuck(1);
  SimScheduler& scheduler = stuck.cluster.scheduler();
  Instant thinned_at;
  stuck.cluster.disk(0).IgnoreSyncs([&](const std::string& path) {
    if (path.ends_with(".wal.tmp")) thinned_at = scheduler.Now();
    return false;
  });
  int checked = 0;
  const SimCrashPoints points(stuck.cluster, GENERATE(Loss::kDropUnsynced, Loss::kTear),
                              [&](SimDisks disks) {
                                if (scheduler.Now() != thinned_at) return;
                                ++checked;
                                stuck.RequireAllOn(std::move(disks));
                              });
  stuck.IncrementTo(400);
  stuck.cluster.disk(0).IgnoreSyncs(nullptr);
  CHECK(checked >= 5);
}

TEST_CASE("a shard whose cuts fail holds its own writes alone, says why, and recovers") {
  SimCluster cluster({.workers = 1, .request_timeout = Duration(5000)});
  Must(cluster.Start());
  SimClient client(cluster);
  const std::string increment_broken = "INCR " + cluster.KeyIn(0);
  REQUIRE(client.Call(increment_broken) == "1");
  const auto copy = static_cast<uint32_t>(cluster.map().shards[0].copies[0].id);
  const std::string store = "/data/shards/" + std::to_string(copy) + "/";
  cluster.disk(0).FailWrites([&](const std::string& path) { return path.starts_with(store); });

  for (int count = 1; count <= 200; ++count) {
    REQUIRE(client.Call("INCR " + cluster.KeyIn(1)) == std::to_string(count));
  }
  CHECK(cluster.LogFiles(0).size() <= kMostLogFiles);
  CHECK_THAT(client.Call(increment_broken), Catch::StartsWith("-IOERR") && Catch::Contains(store));
  CHECK(client.Call("GET " + cluster.KeyIn(0)) == "1");
  CHECK_THAT(client.Call("RIDGE STATUS"), Catch::Contains("its cuts fail"));

  cluster.disk(0).FailWrites(nullptr);
  CHECK_NOTHROW(client.Await(increment_broken, "2"));
}

}  // namespace
}  // namespace ridge
