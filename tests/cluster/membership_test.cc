#include "cluster/membership.h"

#include <catch2/catch.hpp>
#include <future>

#include "cluster/file_map_store.h"
#include "cluster/shard_change.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Catch::Contains;

constexpr uint64_t kCluster = 0x7f3a;

Registration NodeNumber(uint64_t number) {
  return {.node = {.name = "n" + std::to_string(number), .disk_id = number}, .plan = {3, 3, 6}};
}

ShardMap WithNodes(int count) {
  ShardMap map;
  for (int i = 1; i <= count; ++i) map = Must(WithNodeStarted(map, NodeNumber(i), kCluster));
  return map;
}

std::string Refusal(const Registration& registration, const ShardMap& map = WithNodes(3)) {
  return ErrorOf(WithNodeStarted(map, registration, 1));
}

TEST_CASE("the last expected node forms the cluster, and later ones hold nothing") {
  CHECK(WithNodes(1).cluster_id == kCluster);
  CHECK_FALSE(WithNodes(2).formed());
  CHECK(WithNodes(3).shards.size() == 6);
  CHECK(WithNodes(4).shards == WithNodes(3).shards);
  CHECK(WithNodes(4).nodes.size() == 4);
}

TEST_CASE("a node that starts twice counts once towards forming") {
  CHECK_FALSE(Must(WithNodeStarted(WithNodes(2), NodeNumber(2), 1)).formed());
}

TEST_CASE("a returning node gets a new incarnation, and new epochs where it leads") {
  const ShardMap before = WithNodes(3);
  Registration again = NodeNumber(2);
  again.cluster_id = GENERATE(uint64_t{0}, kCluster);
  again.node.peer_port = 7002;
  again.node.workers = 4;

  ShardMap expected = before;
  NodeInfo& node = expected.nodes[1];
  node.incarnation = 2;
  node.peer_port = 7002;
  node.workers = 4;
  for (ShardConfig& shard : expected.shards) {
    if (shard.primary() != node.id) continue;
    shard.epoch = expected.last_epoch = Epoch{static_cast<uint64_t>(expected.last_epoch) + 1};
    shard.revision = 1;
    shard.handed_over = false;
  }
  CHECK(Must(WithNodeStarted(before, again, 1)) == expected);
}

ShardMap WithDisk(const ShardMap& map, uint64_t number, uint64_t disk_id) {
  Registration node = NodeNumber(number);
  node.node.disk_id = disk_id;
  return Must(WithNodeStarted(map, node, 1));
}

TEST_CASE("a node that returns with another disk is in sync nowhere, and leads nothing") {
  const ShardMap before = WithNodes(3);
  const ShardMap after = WithDisk(before, 2, 20);
  for (size_t i = 0; i < after.shards.size(); ++i) {
    const ShardConfig& old = before.shards[i];
    const ShardConfig& shard = after.shards[i];
    const bool led = old.primary() == NodeId{2};
    CHECK(shard.learners == std::vector{*old.CopyOn(NodeId{2})});
    CHECK(shard.primary() == old.copies[led ? 1 : 0].node);
    CHECK((shard.epoch > old.epoch) == led);
    CHECK(shard.lost_disk == 0);
  }
}

TEST_CASE("a learner that changes its disk is not added for what the earlier one held") {
  const ShardMap learning = WithDisk(WithNodes(3), 2, 20);
  ShardMap map = WithDisk(learning, 2, 21);
  CHECK_FALSE(ApplyDraft(map, WithJoined(learning.shards[0], NodeId{2})));
}

TEST_CASE("a shard waits for the disk that had its last copy in sync") {
  ShardMap map = WithNodes(3);
  for (const uint64_t number : {1, 2, 3}) map = WithDisk(map, number, 10 * number);
  map = WithDisk(map, 3, 31);
  for (const ShardConfig& shard : map.shards) {
    CHECK(shard.primary() == NodeId{3});
    CHECK(shard.lost_disk == 3);
  }
  Registration renamed = NodeNumber(3);
  renamed.node.name = "n9";
  CHECK_THAT(Refusal(renamed, map), Contains("use --name n3"));
  for (const ShardConfig& shard : WithDisk(map, 3, 3).shards) CHECK(shard.lost_disk == 0);
}

TEST_CASE("an invalid plan is refused by the name of its flag") {
  const auto [plan, flag] =
      GENERATE(table<ClusterPlan, std::string>({{{0, 1, 1}, "--expect"},
                                                {{1001, 1, 1}, "--expect"},
                                                {{3, 0, 1}, "--copies"},
                                                {{3, 4, 1}, "--copies"},
                                                {{3, 3, 0}, "--shards"},
                                                {{3, 3, 16385}, "--shards"}}));
  CHECK_THAT(Refusal({NodeNumber(1).node, plan}, {}), Catch::StartsWith(flag + " must be"));
}

TEST_CASE("a node that the map could not hold is refused") {
  Registration node = NodeNumber(4);
  SECTION("name") {
    node.node.name = GENERATE(as<std::string>(), "", "a b", "\xff", std::string(256, 'n'));
    CHECK_THAT(Refusal(node), Contains("--name"));
  }
  SECTION("address") {
    node.node.peer_host = "\xff";
    CHECK_THAT(Refusal(node), Contains("--peer-host"));
  }
  SECTION("workers") {
    node.node.workers = GENERATE(0, kMaxWorkers + 1);
    CHECK_THAT(Refusal(node), Contains("--threads"));
  }
}

TEST_CASE("a node that does not fit the cluster is refused") {
  Registration node = NodeNumber(1);
  SECTION("another plan") {
    node.plan.shards = 7;
    CHECK_THAT(Refusal(node), Contains("founded with --expect 3 --copies 3 --shards 6"));
  }
  SECTION("data of another cluster") {
    node.cluster_id = 0x91c2;
    CHECK_THAT(Refusal(node), Contains("cluster 91c2, not 7f3a; use another --dir or --map"));
  }
  SECTION("data whose map is gone") {
    node.cluster_id = kCluster;
    CHECK_THAT(Refusal(node, {}), Contains("map is gone") && Contains("--map"));
  }
  SECTION("a known directory with another name") {
    node.node.name = "n9";
    CHECK_THAT(Refusal(node), Contains("use --name n1"));
  }
}

TEST_CASE("nodes that register at once all end up in one cluster") {
  const ScratchDirectory scratch;
  const auto open = [&] { return MakeFileMapStore(SystemFiles(), scratch / "map"); };
  std::vector<std::future<absl::StatusOr<ShardMap>>> starts;
  for (int i = 1; i <= 6; ++i) {
    starts.push_back(
        std::async(std::launch::async, [&, i] { return Register(*open(), NodeNumber(i)); }));
  }
  for (auto& start : starts) start.wait();
  const ShardMap last = Must(open()->ReadNewer(0)).value();
  CHECK(last.formed());
  CHECK(last.nodes.size() == 6);
  for (auto& start : starts) {
    const ShardMap written = Must(start.get());
    CHECK(written.cluster_id == last.cluster_id);
    CHECK(written.version == written.nodes.size());
  }
}

}  // namespace
}  // namespace ridge
