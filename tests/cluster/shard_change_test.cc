#include "cluster/shard_change.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "cluster/membership.h"
#include "tests/cluster/sample_maps.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

std::string Numbers(const std::vector<CopyConfig>& copies) {
  std::string text;
  for (const CopyConfig& copy : copies) text += std::to_string(static_cast<int>(copy.node));
  return text;
}

// One shard, at home on nodes 1, 2 and 3 of five.
struct OneShard {
  const ShardConfig& shard() const { return map.shards[0]; }
  // Returns the nodes in sync and the learners, as in "12/3".
  std::string After(ShardConfig (*change)(ShardConfig, NodeId), uint32_t node) {
    REQUIRE(ApplyDraft(map, change(shard(), NodeId{node})));
    return Numbers(shard().copies) + "/" + Numbers(shard().learners);
  }

  ShardMap map = SampleMap({5, 3, 1});
};

TEST_CASE_METHOD(OneShard, "only a new primary starts an epoch, and succession follows the homes") {
  CHECK(After(WithDemoted, 2) == "13/2");
  CHECK(After(WithJoined, 2) == "123/");
  CHECK(shard().epoch == Epoch{1});
  CHECK(After(WithDemoted, 1) == "23/1");
  CHECK(shard().epoch == Epoch{2});
  CHECK_FALSE(shard().handed_over);
  CHECK(After(WithJoined, 1) == "213/");
  CHECK(After(WithPrimary, 3) == "312/");
  CHECK(shard().epoch == Epoch{3});
}

TEST_CASE_METHOD(OneShard, "a replacement takes an absent home's place") {
  After(WithDemoted, 2);
  After(WithDemoted, 3);
  CHECK(After(WithEmptyLearner, 5) == "1/235");
  CHECK(After(WithJoined, 5) == "15/23");
  CHECK(After(WithJoined, 2) == "152/");
  CHECK(shard().homes == std::vector{NodeId{1}, NodeId{5}, NodeId{2}});
}

TEST_CASE_METHOD(OneShard, "a learner that starts again from nothing is a new copy") {
  After(WithDemoted, 2);
  const CopyId before = shard().learners[0].id;
  CHECK(After(WithEmptyLearner, 2) == "13/2");
  CHECK(shard().learners[0].id > before);
}

TEST_CASE_METHOD(OneShard, "after a loss is accepted, every other copy learns from the chosen") {
  After(WithDemoted, 2);
  After(WithDemoted, 3);
  map.shards[0].lost_disk = 7;
  CHECK(After(WithLossAccepted, 3) == "3/21");
  CHECK(shard().lost_disk == 0);
}

TEST_CASE_METHOD(OneShard, "a draft lands once, and only on the revision that it was made from") {
  const ShardConfig first = WithDemoted(shard(), NodeId{2});
  const ShardConfig rival = WithPrimary(shard(), NodeId{2});
  REQUIRE(ApplyDraft(map, first));
  const ShardMap after = map;
  CHECK_FALSE(ApplyDraft(map, first));
  CHECK_FALSE(ApplyDraft(map, rival));
  CHECK(map == after);
}

// Makes a change that `shard` allows on `node`, if the one drawn is such.
void ChangeAtRandom(ShardMap& map, const ShardConfig& shard, NodeInfo node, std::mt19937& random) {
  const bool in_sync = shard.InSync(node.id);
  const bool held = shard.CopyOn(node.id) != nullptr;
  const auto apply = [&](bool allowed, auto change) {
    // A shard that waits for a disk does nothing else.
    if (shard.lost_disk != 0 && change != WithLossAccepted) return;
    if (allowed) REQUIRE(ApplyDraft(map, change(shard, node.id)));
  };
  switch (random() % 10) {
    case 0:
      return apply(in_sync, WithPrimary);
    case 1:
      return apply(in_sync && shard.copies.size() > 1, WithDemoted);
    case 2:
    case 3:
      return apply(!in_sync && shard.copies.size() < shard.homes.size(), WithEmptyLearner);
    case 4:
      return apply(held && !in_sync, WithoutLearner);
    case 5:
      return apply(held, WithLossAccepted);
    case 6:
      node.disk_id ^= random() % 2 << 8;
      map = Must(WithNodeStarted(map, {node, map.plan}, 1));
      return;
    default:
      return apply(held && !in_sync, WithJoined);
  }
}

TEST_CASE("any run of changes gives a valid map, and each new primary the highest epoch") {
  const int seed = GENERATE(range(0, 8));
  CAPTURE(seed);
  std::mt19937 random(seed);
  ShardMap map = SampleMap({5, 1 + seed % 4, 2});
  for (int step = 0; step < 250; ++step) {
    const ShardMap before = map;
    const size_t index = random() % map.shards.size();
    const ShardConfig& old = before.shards[index];
    ChangeAtRandom(map, old, map.nodes[random() % map.nodes.size()], random);
    if (map == before) continue;
    REQUIRE(Must(DecodeMap(EncodeMap(map), "map")) == map);
    const ShardConfig& now = map.shards[index];
    REQUIRE(now.homes.size() == old.homes.size());
    REQUIRE((now == old || now.revision == old.revision + 1));
    const bool same_reign = now.epoch == old.epoch && now.copies[0] == old.copies[0];
    REQUIRE((same_reign || now.epoch > before.last_epoch));
  }
}

}  // namespace
}  // namespace ridge
