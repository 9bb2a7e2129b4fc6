#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <deque>

#include "node/cutter.h"
#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

constexpr size_t kMemoryBytes = size_t{2} << 20;

SimOptions Small() {
  return {.segment_bytes = 256 * kBlockBytes,
          .log_budget_bytes = uint64_t{64} << 20,
          .max_dirty_bytes = SIZE_MAX,
          .memory_bytes = kMemoryBytes,
          .chops = false};
}

std::string ValueOf(int number, size_t size = 2000) { return std::string(size, 'a' + number % 26); }

std::vector<std::string> Sets(int first, int count) {
  std::vector<std::string> commands;
  for (int key = first; key < first + count; ++key) {
    commands.push_back(fmt::format("SET key{} {}", key, ValueOf(key)));
  }
  return commands;
}

void RequireKeys(SimCluster& cluster, int count) {
  SimClient client(cluster);
  REQUIRE(client.Call("DBSIZE") == std::to_string(count));
  for (int key = 0; key < count; key += 7) {
    REQUIRE((client.Call(fmt::format("GET key{}", key)) == ValueOf(key)));
  }
}

TEST_CASE("data several times the memory is kept whole, within the memory, on every copy") {
  SimOptions options = Small();
  options.plan = GENERATE(ClusterPlan{1, 1, 4}, ClusterPlan{2, 2, 4});
  SimCluster cluster(options);
  Must(cluster.Start());
  SimClient client(cluster);
  for (int first = 0; first < 3000; first += 20) {
    REQUIRE(client.CallAll(Sets(first, 20)) == std::vector<std::string>(20, "OK"));
    for (int node = 0; node < cluster.size(); ++node) {
      REQUIRE(cluster.node(node).memory().cached() < kMemoryBytes * 5 / 4);
    }
  }
  RequireKeys(cluster, 3000);
}

TEST_CASE("a writer that outruns the cuts is slowed, then held, and loses nothing") {
  SimOptions options = Small();
  options.workers = 1;
  SimCluster cluster(options);
  Must(cluster.Start());
  SimScheduler& scheduler = cluster.scheduler();
  SimClient client(cluster);
  cluster.node(0).Hold(SimThread::kCut, true);
  std::vector<Duration> waits;
  int sent = 0;
  for (bool answered = true; answered; sent += 10) {
    REQUIRE(sent < 2000);
    const Instant start = scheduler.Now();
    client.SendAll(Sets(sent, 10));
    const auto all_in = [&] { return static_cast<int>(client.arrived()) == sent + 10; };
    scheduler.RunUntil([&] { return all_in() || scheduler.Now() > start + Duration(2000); });
    answered = all_in();
    if (answered) waits.push_back(scheduler.Now() - start);
  }
  // In simulated time, which the machine's speed has no part in.
  CHECK(waits.at(waits.size() - 2) > 2 * waits.at(1));
  CHECK(SimClient(cluster).Call("STRLEN key0") == "2000");

  cluster.node(0).Hold(SimThread::kCut, false);
  CHECK(client.Receive(sent) == std::vector<std::string>(sent, "OK"));
  RequireKeys(cluster, sent);
}

TEST_CASE("a log that was written with much memory is replayed in little") {
  SimOptions options = Small();
  options.memory_bytes = size_t{1} << 30;
  SimCluster cluster(options);
  Must(cluster.Start());
  for (int first = 0; first < 3000; first += 50) SimClient(cluster).CallAll(Sets(first, 50));
  cluster.CrashAll(Loss::kNone);
  cluster.options().memory_bytes = kMemoryBytes;
  Must(cluster.Start());
  cluster.node(0).Hold(SimThread::kCut, true);
  RequireKeys(cluster, 3000);
  CHECK(cluster.node(0).memory().cached() < kMemoryBytes);
}

TEST_CASE("clients that each read a cold string of the largest size all get it") {
  SimOptions options = Small();
  options.max_cache_bytes = GENERATE(size_t{0}, SIZE_MAX);
  SimCluster cluster(options);
  Must(cluster.Start());
  constexpr size_t kSize = kMemoryBytes / 8 - 1000;
  constexpr int kClients = 12;
  std::deque<SimClient> clients;
  for (int number = 0; number < kClients; ++number) {
    const std::string set = fmt::format("SET key{} {}", number, ValueOf(number, kSize));
    REQUIRE(clients.emplace_back(cluster).Call(set) == "OK");
  }
  for (int number = 0; number < kClients; ++number) {
    clients[number].Send(fmt::format("GET key{}", number));
  }
  for (int number = 0; number < kClients; ++number) {
    CHECK((clients[number].Receive() == ValueOf(number, kSize)));
  }
}

TEST_CASE("hot keys are served while a cold one waits for the disk") {
  SimCluster cluster({.plan = {1, 1, 1}, .max_dirty_bytes = 0});
  Must(cluster.Start());
  SimClient(cluster).Call("MSET hot 1 cold 2");
  cluster.scheduler().RunFor(Duration(500));
  cluster.CrashAll(Loss::kNone);
  Must(cluster.Start());
  SimClient hot(cluster);
  SimClient cold(cluster);
  REQUIRE(hot.Call("GET hot") == "1");

  cluster.node(0).Hold(SimThread::kLoad, true);
  cold.Send("GET cold");
  CHECK(hot.Call("INCR hot") == "2");
  CHECK(cold.arrived() == 0);
  cluster.node(0).Hold(SimThread::kLoad, false);
  CHECK(cold.Receive() == "2");
}

TEST_CASE("a node that has gone quiet moves its log into its stores") {
  SimOptions options = Small();
  options.memory_bytes = size_t{1} << 30;
  options.workers = 1;
  SimCluster cluster(options);
  Must(cluster.Start());
  for (int first = 0; first < 2000; first += 20) SimClient(cluster).CallAll(Sets(first, 20));
  REQUIRE(cluster.LogFiles(0, ".wal").size() > 2);
  cluster.scheduler().RunFor(Cutter::kSettleAfter + Duration(1000));
  CHECK(cluster.LogFiles(0, ".wal").size() == 1);
}

}  // namespace
}  // namespace ridge
