// What operators see and decide. The faults that Ridge rides out by itself are in tests/chaos/.

#include <catch2/catch.hpp>
#include <map>
#include <vector>

#include "node/data_directory.h"
#include "node/neighbourhood.h"
#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Catch::Contains;
using Catch::StartsWith;

// Every shard's key is 1.
struct Counted {
  explicit Counted(ClusterPlan plan = kThreeCopies)
      : cluster(
            {.plan = plan, .request_timeout = Duration(2000), .replace_after = Duration(3000)}) {
    Must(cluster.Start());
    Must(cluster.StartNode(cluster.proxy()));
    cluster.AwaitHealthy();
    for (int shard = 0; shard < plan.shards; ++shard) REQUIRE(Increment(shard) == "1");
  }

  std::string Call(const std::string& command) {
    return SimClient(cluster, cluster.proxy()).Call(command);
  }
  std::string Increment(int shard) { return Call("INCR " + cluster.KeyIn(shard)); }
  void Wait(int seconds) { cluster.scheduler().RunFor(std::chrono::seconds(seconds)); }

  SimCluster cluster;
};

TEST_CASE_METHOD(Counted, "restarted copies wait for a missing one, until the loss is accepted") {
  CHECK_THAT(Call("RIDGE ACCEPT-LOSS ALL"), StartsWith("-ERR there is no loss to accept"));
  CHECK_THAT(Call("RIDGE ACCEPT-LOSS 16384"), StartsWith("-ERR give a slot"));
  for (int node = 0; node < 3; ++node) cluster.Crash(node, Loss::kTear);
  Must(cluster.StartNode(1));
  Must(cluster.StartNode(2));
  Wait(12);
  for (int shard = 0; shard < 3; ++shard) CHECK_THAT(Increment(shard), StartsWith("-TRYAGAIN"));
  CHECK_THAT(Call("RIDGE STATUS"),
             Contains("node n0 does not answer; no copy that answers is known to be complete") &&
                 Contains("RIDGE ACCEPT-LOSS 5461"));

  CHECK(Call("RIDGE ACCEPT-LOSS 5461") == "1");
  CHECK(Increment(1) == "2");
  CHECK_THAT(Increment(0), StartsWith("-TRYAGAIN"));
  CHECK(Call("ridge accept-loss all") == "2");
  CHECK(Increment(0) == "2");
  Must(cluster.StartNode(0));
  cluster.AwaitPrimariesHome();
  CHECK(Increment(0) == "3");
  CHECK(Increment(2) == "2");
}

TEST_CASE("an only copy's node that starts with an empty disk serves nothing, and loses nothing") {
  Counted store({.expect = 2, .copies = 1, .shards = 2});
  SimCluster& cluster = store.cluster;
  cluster.Crash(0, Loss::kNone);
  auto right_disk = std::exchange(cluster.disks()[0], std::make_unique<FakeDisk>());
  Must(cluster.Start());
  CHECK_THAT(store.Increment(0), StartsWith("-TRYAGAIN"));
  CHECK(store.Increment(1) == "2");
  CHECK_THAT(store.Call("RIDGE STATUS"), Contains("in another data directory of node n0"));

  SECTION("the right disk returns") {
    cluster.Crash(0, Loss::kNone);
    cluster.disks()[0] = std::move(right_disk);
    Must(cluster.Start());
    CHECK(store.Increment(0) == "2");
  }
  SECTION("the loss is accepted") {
    CHECK(store.Call("RIDGE ACCEPT-LOSS ALL") == "1");
    CHECK(store.Increment(0) == "1");
  }
  SECTION("the node is gone too, and another takes its shard") {
    cluster.Crash(0, Loss::kNone);
    store.Wait(1);
    CHECK(store.Call("RIDGE ACCEPT-LOSS ALL") == "1");
    CHECK(store.Increment(0) == "1");
  }
  cluster.AwaitHealthy();
}

TEST_CASE_METHOD(Counted, "a damaged log is set aside, unless it is a shard's last in sync") {
  cluster.CrashAll(Loss::kNone);
  const std::string roll = Must(cluster.disk(2).Read("/data/log/roll"));
  for (int node = 0; node < 3; ++node) {
    Must(ReplaceFile(cluster.disk(node), "/data/log/roll", "garbled"));
    Must(cluster.Launch(node).Join());
  }
  // All have read a map in which the others are in sync.
  const auto map = Must(cluster.node(2).ReadMap());
  for (int node = 0; node < 3; ++node) {
    const absl::Status status = cluster.node(node).Serve(map);
    REQUIRE(DataDirectory::AsksToStartOver(status) == (node < 2));
    CHECK_THAT(MessageOf(status), Contains("/data/log/roll"));
  }
  cluster.CrashAll(Loss::kTear);
  Must(ReplaceFile(cluster.disk(2), "/data/log/roll", roll));
  Must(cluster.Start());
  cluster.AwaitPrimariesHome();
  for (int shard = 0; shard < 3; ++shard) CHECK(Increment(shard) == "2");
}

TEST_CASE("two nodes that stay away are replaced, whichever copies they held") {
  Counted store({.expect = 5, .copies = 3, .shards = 10});
  store.Wait(1);
  store.cluster.Crash(1, Loss::kNone);
  store.cluster.Crash(2, Loss::kNone);
  store.Wait(2);
  store.cluster.AwaitHealthy();
  for (int shard = 0; shard < 10; ++shard) CHECK(store.Increment(shard) == "2");

  Must(store.cluster.Start());
  store.Wait(1);
  CHECK(Must(store.cluster.disk(1).List("/data/shards")).empty());
}

TEST_CASE("a worker returns primaries to a restarted node one at a time") {
  SimCluster cluster(
      {.plan = {.expect = 3, .copies = 3, .shards = 24}, .workers = 1, .lightweight = true});
  Must(cluster.Start());
  cluster.AwaitPrimariesHome();
  cluster.Crash(0, Loss::kNone);
  cluster.scheduler().RunFor(std::chrono::seconds(5));

  std::map<NodeId, std::vector<Instant>> returns_by_giver;
  cluster.maps().Observe([&](const ShardMap& before, const ShardMap& after) {
    for (size_t at = 0; at < after.shards.size(); ++at) {
      const NodeId giver = before.shards[at].primary();
      if (after.shards[at].primary() != giver)
        returns_by_giver[giver].push_back(cluster.scheduler().Now());
    }
  });
  Must(cluster.StartNode(0));
  cluster.AwaitPrimariesHome();
  cluster.maps().Observe(nullptr);

  size_t returned = 0;
  for (const auto& [giver, times] : returns_by_giver) {
    returned += times.size();
    for (size_t at = 1; at < times.size(); ++at) {
      // The way to the map store takes longer for some than for others.
      const Duration gap = std::chrono::duration_cast<Duration>(times[at] - times[at - 1]);
      CHECK(gap.count() >= Neighbourhood::kHandoverEvery.count() * 3 / 4);
      CHECK(gap.count() <= Neighbourhood::kHandoverEvery.count() * 3);
    }
  }
  CHECK(returned == 8);
}

TEST_CASE_METHOD(Counted, "an idle shard gets past a worker that hangs in a node that answers") {
  cluster.node(1).Hold(SimThread::kLoop, true);
  Wait(12);
  for (int shard = 0; shard < 3; ++shard) CHECK(Increment(shard) == "2");
  cluster.node(1).Hold(SimThread::kLoop, false);
  cluster.AwaitPrimariesHome();
}

TEST_CASE_METHOD(Counted, "a primary whose disk is nearly full hands over until there is room") {
  cluster.disk(0).LeaveFree(size_t{1} << 20);
  Wait(3);
  CHECK(Increment(0) == "2");
  cluster.disk(0).LeaveFree(size_t{1} << 40);
  cluster.AwaitPrimariesHome();
  CHECK(Increment(0) == "3");
}

}  // namespace
}  // namespace ridge
