#include <catch2/catch.hpp>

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
  SimCluster cluster({});
  Must(cluster.Start());
  SimClient client(cluster);
  cluster.node(0).Hold(SimThread::kCut, true);
  int sent = 0;
  do {
    REQUIRE(cluster.LogFiles(0).size() <= kMostLogFiles);
    client.Send("INCR counter");
    cluster.scheduler().RunFor(Duration(200));
  } while (static_cast<int>(client.arrived()) == ++sent);
  CHECK(SimClient(cluster).Call("GET counter") == std::to_string(sent - 1));
  cluster.node(0).Hold(SimThread::kCut, false);
  CHECK(client.Receive(sent).back() == std::to_string(sent));
}

TEST_CASE("a stuck shard neither stops the others nor loses anything") {
  SimCluster cluster({.seed = GENERATE(1U, 2U, 3U),
                      .plan = {.expect = 3, .copies = 2, .shards = 3},
                      .workers = GENERATE(1, 2),
                      .max_dirty_bytes = size_t{1} << 30});
  Must(cluster.Start());
  // Node 0 leads shard 0 and backs the one shard that the dead node has no copy of.
  const NodeId dead_id = cluster.map().shards[0].copies[1].node;
  const int dead = cluster.map().nodes[1].id == dead_id ? 1 : 2;
  REQUIRE(cluster.map().shards[3 - dead].CopyOn(dead_id) == nullptr);
  const std::string busy = cluster.KeyIn(3 - dead);
  const std::string acknowledged = cluster.KeyIn(0, 1);
  const std::string waiting = cluster.KeyIn(0, 2);
  SimClient client(cluster);
  REQUIRE(client.Call("SET " + acknowledged + " safe") == "OK");

  cluster.node(dead).Hold(SimThread::kLoop, true);
  SimClient stuck(cluster);
  stuck.Send("SET " + waiting + " logged");
  for (int count = 1; count <= 150; ++count) {
    REQUIRE(client.Call("INCR " + busy) == std::to_string(count));
  }
  CHECK(cluster.LogFiles(0).size() <= kMostLogFiles);

  cluster.CrashAll(Loss::kTear);
  Must(cluster.Start());
  for (int copy = 0; copy < 2; ++copy) {
    CHECK(SimClient(cluster).CallAll({"GET " + acknowledged, "GET " + waiting, "GET " + busy}) ==
          WordsOf("safe logged 150"));
    Must(cluster.PassPrimariesOn());
  }
}

}  // namespace
}  // namespace ridge
