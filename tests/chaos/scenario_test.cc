// Failures that random seeds have found.

#include <catch2/catch.hpp>

#include "tests/support/sim_client.h"
#include "tests/support/sim_store.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

TEST_CASE("handing over to a backup that has just lost writes with its disk loses none") {
  SimCluster cluster({.plan = {.expect = 2, .copies = 2, .shards = 1}, .lightweight = true});
  Must(cluster.Start());
  cluster.AwaitHealthy();
  std::unique_ptr<FakeDisk> older = cluster.disk(1).AfterPowerCut(Loss::kNone, 0);
  REQUIRE(SimClient(cluster).Call("SET key value") == "OK");
  cluster.Crash(1, Loss::kNone);
  cluster.disks()[1] = std::move(older);
  Must(cluster.node(0).StopCleanly());
  REQUIRE(cluster.NumberOf(cluster.map().shards[0].primary()) == 1);
  cluster.Crash(0, Loss::kNone);
  Must(cluster.Start());
  CHECK(SimClient(cluster).Call("GET key") == "value");
}

TEST_CASE("a backup that meets damage in the middle of its replay is rebuilt") {
  SimCluster cluster(
      {.plan = kThreeCopies, .workers = 1, .log_budget_bytes = 1 << 20, .lightweight = true});
  Must(cluster.Start());
  cluster.AwaitHealthy();
  SimClient client(cluster);
  for (const int shard : {0, 0, 2}) client.Call("INCR " + cluster.KeyIn(shard));
  cluster.Crash(1, Loss::kNone);
  const NodeId node = cluster.map().nodes[1].id;
  const CopyId damaged = cluster.map().shards[0].CopyOn(node)->id;
  DamageSimStore(cluster.disk(1), "/data/shards", damaged, StoreDamage::kInRecords);
  cluster.options().max_cache_bytes = 1;  // So that replay has to cut.
  Must(cluster.Start());
  cluster.AwaitHealthy();
  CHECK(cluster.map().shards[0].CopyOn(node)->id != damaged);
  Must(cluster.PassPrimariesOn());
  CHECK(client.Call("GET " + cluster.KeyIn(0)) == "2");
}

}  // namespace
}  // namespace ridge
