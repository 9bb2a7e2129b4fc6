#include <catch2/catch.hpp>
#include <deque>

#include "node/inbound_room.h"
#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

constexpr size_t kNodeMemoryBytes = size_t{4} << 20;

// Three nodes, and a value that is so large for them that they take one at a time.
struct LargeEntries {
  LargeEntries() {
    Must(cluster.Start());
    for (int node = 0; node < cluster.size(); ++node) {
      REQUIRE(clients.emplace_back(cluster, node).Call("DBSIZE") == "0");
    }
  }

  void Set(int node) { clients[node].Send("SET " + cluster.KeyIn(node) + " " + value); }
  bool HasClaim(int node) { return cluster.node(node).memory().transit() > value.size() / 2; }

  SimCluster cluster{{.plan = kThreeCopies,
                      .segment_bytes = 256 * kBlockBytes,
                      .log_budget_bytes = uint64_t{64} << 20,
                      .memory_bytes = kNodeMemoryBytes}};
  SimScheduler& scheduler = cluster.scheduler();
  std::deque<SimClient> clients;
  const std::string value = std::string(kNodeMemoryBytes / 16, 'v');
};

TEST_CASE_METHOD(LargeEntries, "nodes that send each other large entries do not block each other") {
  const Instant start = scheduler.Now();
  for (int node = 0; node < cluster.size(); ++node) Set(node);
  for (SimClient& client : clients) CHECK(client.Receive() == "OK");
  CHECK(scheduler.Now() - start < InboundRoom::kPatience);
  scheduler.RunUntil([&] { return !HasClaim(0) && !HasClaim(1) && !HasClaim(2); });
}

TEST_CASE_METHOD(LargeEntries, "a large entry waits for its node's turn, but not for ever") {
  REQUIRE(cluster.node(1).memory().TakeInboundTurn());
  Set(0);
  scheduler.RunFor(Duration(100));
  CHECK(clients[0].arrived() == 0);
  CHECK(!HasClaim(1));
  scheduler.RunUntil([&] { return HasClaim(1); });
  CHECK(clients[0].Receive() == "OK");
}

TEST_CASE_METHOD(LargeEntries, "the room for an entry is given back when its sender dies") {
  Set(0);
  scheduler.RunUntil([&] { return HasClaim(1); });
  cluster.Crash(0, Loss::kNone);
  scheduler.RunUntil([&] { return !HasClaim(1); });
  CHECK(cluster.node(1).memory().TakeInboundTurn());
}

}  // namespace
}  // namespace ridge
