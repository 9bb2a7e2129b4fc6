#include "cluster/placement.h"

#include <algorithm>
#include <catch2/catch.hpp>

#include "tests/cluster/sample_maps.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Counts = std::vector<int>;

int Spread(const Counts& counts) {
  return counts.empty() ? 0 : std::ranges::max(counts) - std::ranges::min(counts);
}

size_t IndexOf(NodeId node) { return static_cast<size_t>(node) - 1; }

void CheckEven(const ClusterPlan& plan) {
  CAPTURE(plan.expect, plan.copies, plan.shards);
  const ShardMap map = SampleMap(plan);
  Counts sizes;
  Counts primaries(plan.expect);
  Counts copies(plan.expect);
  std::vector<Counts> heirs(plan.expect, Counts(plan.expect));
  int next_slot = 0;
  for (const ShardConfig& shard : map.shards) {
    REQUIRE(shard.slots.first == next_slot);
    next_slot = shard.slots.last + 1;
    sizes.push_back(shard.slots.size());
    REQUIRE(std::ssize(shard.copies) == plan.copies);
    ++primaries[IndexOf(shard.primary())];
    for (const CopyConfig& copy : shard.copies) {
      REQUIRE(shard.CopyOn(copy.node) == &copy);
      ++copies[IndexOf(copy.node)];
    }
    if (plan.copies > 1) ++heirs[IndexOf(shard.primary())][IndexOf(shard.copies[1].node)];
  }
  REQUIRE(next_slot == kSlots);
  REQUIRE(std::ssize(sizes) == plan.shards);
  REQUIRE(Spread(sizes) <= 1);
  REQUIRE(Spread(primaries) <= 1);
  REQUIRE(Spread(copies) <= 1);
  for (int dead = 0; dead < plan.expect; ++dead) {
    heirs[dead].erase(heirs[dead].begin() + dead);
    REQUIRE(Spread(heirs[dead]) <= 1);
  }
}

TEST_CASE("slots, primaries, copies and a dead node's successors are spread evenly") {
  for (int nodes = 1; nodes <= 9; ++nodes) {
    for (int copies = 1; copies <= nodes; ++copies) {
      for (const int shards : {1, 2, 3, 5, 7, 12, 47, 48, 100}) CheckEven({nodes, copies, shards});
    }
  }
  CheckEven({kMaxExpectedNodes, 3, 48});
  CheckEven({kMaxExpectedNodes, 3, kSlots});
}

TEST_CASE("a node's primaries and copies are spread evenly over its workers") {
  const int nodes = GENERATE(range(1, 9));
  const int copies = std::min(nodes, GENERATE(1, 2, 3));
  const int shards = GENERATE(12, 48, 50);
  for (uint16_t workers = 1; workers <= 16; ++workers) {
    CAPTURE(nodes, copies, shards, workers);
    const ShardMap map = SampleMap({nodes, copies, shards}, workers);
    for (const NodeInfo& node : map.nodes) {
      Counts led(workers);
      Counts held(workers);
      for (const ShardConfig& shard : map.shards) {
        const uint16_t worker = map.EndpointOf(shard, node.id).worker;
        led.at(worker) += shard.primary() == node.id;
        held.at(worker) += shard.CopyOn(node.id) != nullptr;
      }
      const bool divides = shards % (nodes * workers) == 0;
      REQUIRE(Spread(led) <= (divides ? 0 : 1));
      // A worker's run of shards may start and end in the middle of a round of placement.
      REQUIRE(Spread(held) <= (divides ? 0 : copies == nodes ? 1 : 2 * copies));
    }
  }
}

TEST_CASE("a shard has the same worker on nodes with as many workers") {
  const ShardMap map = SampleMap({3, 3, 48}, GENERATE(2, 3, kMaxWorkers));
  for (const ShardConfig& shard : map.shards) {
    const uint16_t worker = map.EndpointOf(shard, shard.primary()).worker;
    for (const CopyConfig& copy : shard.copies) {
      CHECK(map.EndpointOf(shard, copy.node) == Endpoint{copy.node, worker});
    }
  }
}

TEST_CASE("every slot finds the shard that holds it") {
  const ShardMap map = SampleMap({1, 1, GENERATE(1, 48, kSlots)});
  for (Slot slot = 0; slot < kSlots; ++slot) REQUIRE(map.ShardOf(slot).slots.Contains(slot));
}

}  // namespace
}  // namespace ridge
