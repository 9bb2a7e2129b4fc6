#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

constexpr ClusterPlan kOneCopyOnEachOfThree{.expect = 3, .copies = 1, .shards = 3};

TEST_CASE("replies come in order though a later shard answers first") {
  SimCluster cluster({.plan = kOneCopyOnEachOfThree, .chops = false});
  Must(cluster.Start());
  SimClient client(cluster);
  cluster.node(1).Hold(SimThread::kLog, true);
  client.SendAll({"INCRBY " + cluster.KeyIn(0) + " 1", "INCRBY " + cluster.KeyIn(1) + " 2",
                  "ECHO 3", "INCRBY " + cluster.KeyIn(2) + " 4"});
  SimClient(cluster).Await("GET " + cluster.KeyIn(2), "4");
  cluster.scheduler().RunFor(kAWhile);
  CHECK(client.arrived() == 1);
  cluster.node(1).Hold(SimThread::kLog, false);
  CHECK(client.Receive(4) == WordsOf("1 2 3 4"));
}

TEST_CASE("commands on one slot keep their order through refusals and retries") {
  SimCluster cluster({.plan = {.expect = 2, .copies = 1, .shards = 2},
                      .workers = 1,
                      .segment_bytes = 2 * kBlockBytes,
                      .log_budget_bytes = 2 * kBlockBytes});
  SimScheduler& scheduler = cluster.scheduler();
  Must(cluster.Start());
  SimClient client(cluster);
  SimClient filler(cluster);
  const std::string counter = cluster.KeyIn(1, 1);
  const std::string increment = "INCR " + counter;
  // Replies this large spread the answers to one batch over several messages and retries.
  const std::string read = "GET " + cluster.KeyIn(1, 2);
  client.Call("SETRANGE " + cluster.KeyIn(1, 2) + " 1000000 x");
  for (int count = 0; count < 90; count += 3) {
    // Writes are refused from when the log is overfull until a cut frees it.
    cluster.node(1).Hold(SimThread::kCut, true);
    size_t fills = 0;
    do {
      filler.Send("INCR " + cluster.KeyIn(1, 3));
      scheduler.RunFor(Duration(100));
    } while (filler.arrived() == ++fills);
    client.SendAll({increment, read, increment, "GET " + counter, read, increment, read});
    scheduler.RunFor(Duration(scheduler.Below(100)));
    cluster.node(1).Hold(SimThread::kCut, false);
    filler.Receive(fills);
    const std::vector<std::string> replies = client.Receive(7);
    REQUIRE(fmt::format("{} {} {} {}", replies[0], replies[2], replies[3], replies[5]) ==
            fmt::format("{0} {1} {1} {2}", count + 1, count + 2, count + 3));
  }
}

TEST_CASE("a command on several slots waits for those before it and holds those after it") {
  SimCluster cluster({.plan = kOneCopyOnEachOfThree, .chops = false});
  Must(cluster.Start());
  const std::string before = cluster.KeyIn(1);
  const std::string first = cluster.KeyIn(2, 1);
  const std::string second = cluster.KeyIn(GENERATE(0, 2), 2);
  const std::string after = cluster.KeyIn(0, 3);
  SimClient client(cluster);
  SimClient watcher(cluster);
  cluster.node(1).Hold(SimThread::kLog, true);
  client.SendAll({"SET " + before + " 1", fmt::format("MSET {} 2 {} 3", first, second),
                  "SET " + after + " 4"});
  cluster.scheduler().RunFor(kAWhile);
  CHECK(watcher.Call(fmt::format("EXISTS {} {} {}", first, second, after)) == "0");

  cluster.node(2).Hold(SimThread::kLog, true);
  cluster.node(1).Hold(SimThread::kLog, false);
  CHECK(client.Receive() == "OK");
  cluster.scheduler().RunFor(kAWhile);
  CHECK(watcher.Call("EXISTS " + after) == "0");

  cluster.node(2).Hold(SimThread::kLog, false);
  CHECK(client.Receive(2) == WordsOf("OK OK"));
  CHECK(watcher.Call(fmt::format("MGET {} {} {} {}", before, first, second, after)) == "1 2 3 4");
}

}  // namespace
}  // namespace ridge
