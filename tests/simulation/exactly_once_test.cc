#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <deque>

#include "node/keyspace/kept_replies.h"
#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Catch::StartsWith;

constexpr Duration kAMoment{200};

TEST_CASE("through broken links and restarts, each command runs once and in its order") {
  const uint64_t seed = GENERATE(1U, 2U, 3U, 4U);
  const int copies = seed % 2 == 0 ? 1 : 3;
  CAPTURE(seed);
  SimCluster cluster({.seed = seed, .plan = {.expect = 3, .copies = copies, .shards = 3}});
  SimScheduler& scheduler = cluster.scheduler();
  Must(cluster.Start());
  std::deque<SimClient> clients;
  for (int shard = 0; shard < 3; ++shard) clients.emplace_back(cluster, 0).Call("PING");
  std::string text;
  for (int round = 0; round < 60; ++round) {
    const std::string mark = fmt::format("<{}>", round);
    for (int shard = 0; shard < 3; ++shard) {
      const std::string counter = cluster.KeyIn(shard, 1);
      const std::string log = cluster.KeyIn(shard, 2);
      clients[shard].SendAll({"GET " + counter, "INCR " + counter,
                              fmt::format("APPEND {} {}", log, mark), "GET " + counter,
                              "INCR " + counter, "GET " + log});
    }
    for (uint64_t faults = scheduler.Below(3); faults > 0; --faults) {
      scheduler.RunFor(Duration(scheduler.Below(scheduler.OneIn(3) ? 80 : 12)));
      const int victim = static_cast<int>(1 + scheduler.Below(2));
      if (scheduler.OneIn(10)) {
        cluster.Crash(victim, Loss::kTear);
        Must(cluster.Start());
      } else {
        cluster.network().Break(0, victim);
      }
    }
    text += mark;
    const std::string before = round == 0 ? SimClient::kNil : std::to_string(2 * round);
    const std::string expected = fmt::format("{0} {1} {2} {1} {3} {4}", before, 2 * round + 1,
                                             text.size(), 2 * round + 2, text);
    for (SimClient& client : clients) REQUIRE(client.Receive(6) == WordsOf(expected));
  }
}

// A client of node 0, whose key is on node 1 alone.
struct Remote {
  Remote() {
    Must(cluster.Start());
    client.emplace(cluster);
    key = cluster.KeyIn(1);
    REQUIRE(client->Call("INCR " + key) == "1");
  }

  // The commands run and commit, and the router loses its link before it has read their answers.
  void LoseAnswersTo(const std::vector<std::string>& commands) {
    cluster.node(1).Hold(SimThread::kLoop, true);
    client->SendAll(commands);
    cluster.scheduler().RunFor(kAMoment);
    cluster.node(0).Hold(SimThread::kLoop, true);
    cluster.node(1).Hold(SimThread::kLoop, false);
    cluster.scheduler().RunFor(kAMoment);
    cluster.network().Break(0, 1);
    cluster.scheduler().RunFor(kAMoment);
  }
  void WakeRouter() { cluster.node(0).Hold(SimThread::kLoop, false); }

  // A pipeline that arrived in pieces would take two rounds.
  SimCluster cluster{{.plan = {.expect = 3, .copies = 1, .shards = 3}, .chops = false}};
  std::optional<SimClient> client;
  std::string key;
};

TEST_CASE_METHOD(Remote, "a read whose answer is lost does not see the write behind it") {
  const size_t size = GENERATE(10, 100'000);
  const std::string value(size, 'x');
  client->Call(fmt::format("SET {} {}", key, value));
  LoseAnswersTo({"GET " + key, "APPEND " + key + " y", "GETSET " + key + " z", "GET " + key});
  WakeRouter();
  const std::vector<std::string> expected{value, std::to_string(size + 1), value + "y", "z"};
  CHECK((client->Receive(4) == expected));
}

TEST_CASE_METHOD(Remote, "a write whose reply is forgotten is UNCERTAIN, and does not run again") {
  LoseAnswersTo({"INCR " + key});
  cluster.scheduler().MoveWallClock(Duration(KeptReplies::kKeepRepliesMs + 1));
  SimClient other(cluster, 1);
  for (int count = 0; count < 5; ++count) {
    other.Call(fmt::format("SET {} {}", cluster.KeyIn(1, 1), std::string(8000, 'x')));
    cluster.scheduler().RunFor(kAMoment);
  }
  WakeRouter();
  CHECK_THAT(client->Receive(), StartsWith("-UNCERTAIN"));
  CHECK(client->Call("GET " + key) == "2");
}

TEST_CASE_METHOD(Remote, "a write in doubt stays so while its shard is away") {
  LoseAnswersTo({"GET " + key, "INCR " + key});
  cluster.Crash(1, Loss::kNone);
  WakeRouter();
  CHECK_THAT(client->Receive(), StartsWith("-TRYAGAIN"));
  CHECK_THAT(client->Receive(), StartsWith("-UNCERTAIN"));
  Must(cluster.Start());
  CHECK(client->Call("GET " + key) == "2");
}

TEST_CASE_METHOD(Remote, "a read takes effect after the write before it, even if that is lost") {
  const std::string neighbour = "{" + key + "}neighbour";
  cluster.node(1).Hold(SimThread::kLog, true);
  client->SendAll({"INCR " + key, "GET " + neighbour});
  cluster.scheduler().RunFor(kAMoment);
  cluster.node(0).Hold(SimThread::kLoop, true);
  cluster.Crash(1, Loss::kNone);
  Must(cluster.Start());
  CHECK(SimClient(cluster, 1).CallAll({"SET " + neighbour + " new", "GET " + key}) ==
        WordsOf("OK 1"));
  WakeRouter();
  CHECK(client->Receive(2) == WordsOf("2 new"));
}

TEST_CASE("a write that waits at an old primary does not run when that leads again") {
  SimCluster cluster({.plan = kThreeCopies});
  Must(cluster.Start());
  const std::string key = cluster.KeyIn(0);
  SimClient writer(cluster);
  writer.Call("INCR " + key);
  for (int count = 0; count < 100; ++count) writer.Call("INCR " + cluster.KeyIn(0, 1));
  cluster.CrashAll(Loss::kNone);
  Must(cluster.Start());
  SimClient client(cluster, 1);
  client.Await("EXISTS " + cluster.KeyIn(0, 1), "1");

  cluster.node(0).Hold(SimThread::kLoad, true);
  client.Send("INCR " + key);
  cluster.scheduler().RunFor(kAMoment);
  REQUIRE(client.arrived() == 0);
  Must(cluster.PassPrimariesOn());
  CHECK(client.Receive() == "2");
  for (int turn = 0; turn < 2; ++turn) {
    cluster.scheduler().RunFor(kAMoment);
    Must(cluster.PassPrimariesOn());
  }
  CHECK(client.Call("GET " + key) == "2");
  cluster.node(0).Hold(SimThread::kLoad, false);
  cluster.scheduler().RunFor(kAMoment);
  CHECK(client.Call("GET " + key) == "2");
}

TEST_CASE("kept replies stay bounded under steady load, though another shard is stuck") {
  SimCluster cluster({.plan = {.expect = 3, .copies = 2, .shards = 3}, .workers = 1});
  Must(cluster.Start());
  const ShardConfig shard = cluster.map().shards[0];
  int outsider = 0;
  while (shard.InSync(cluster.map().nodes[outsider].id)) ++outsider;
  SimClient stuck(cluster);
  SimClient client(cluster);
  stuck.Call("INCR " + cluster.KeyIn(outsider));
  cluster.node(outsider).Hold(SimThread::kLog, true);
  stuck.Send("INCR " + cluster.KeyIn(outsider));

  // The replies come to 2 MB.
  const std::vector commands(20, "GETSET " + cluster.KeyIn(0) + " " + std::string(1000, 'x'));
  for (int round = 0; round < 100; ++round) {
    REQUIRE(client.CallAll(commands).back().size() == 1000);
    for (int node = 0; node < 3; ++node) REQUIRE(cluster.node(node).memory().cached() < 600'000);
  }
}

TEST_CASE("writes wait while their router cannot confirm a lot of replies") {
  constexpr size_t kMemoryBytes = size_t{8} << 20;
  SimCluster cluster({.plan = {.expect = 2, .copies = 1, .shards = 2},
                      .workers = 1,
                      .segment_bytes = 256 * kBlockBytes,
                      .log_budget_bytes = uint64_t{64} << 20,
                      .max_cache_bytes = 0,
                      .memory_bytes = kMemoryBytes,
                      .chops = false});
  Must(cluster.Start());
  SimClient client(cluster);
  SimClient stuck(cluster);
  const std::string value(10'000, 'x');
  stuck.Call("SET " + cluster.KeyIn(1, 1) + " 1");
  for (int count = 0; count < 5; ++count) client.Call("SET " + cluster.KeyIn(1) + " " + value);
  cluster.scheduler().RunFor(kAMoment);
  // One key is cold and cannot be loaded, and the other stays in memory since it cannot be cut.
  cluster.node(1).Hold(SimThread::kCut, true);
  client.Call("SET " + cluster.KeyIn(1) + " " + value);
  cluster.node(1).Hold(SimThread::kLoad, true);
  stuck.Send("INCR " + cluster.KeyIn(1, 1));
  cluster.scheduler().RunFor(kAMoment);
  REQUIRE(stuck.arrived() == 0);

  size_t sent = 0;
  for (; sent == client.arrived(); cluster.scheduler().RunFor(kAMoment / 2)) {
    REQUIRE(++sent * value.size() < kMemoryBytes / 16);
    client.Send("GETSET " + cluster.KeyIn(1) + " " + value);
  }
  CHECK(sent > 5);
  cluster.node(1).Hold(SimThread::kLoad, false);
  cluster.node(1).Hold(SimThread::kCut, false);
  CHECK(stuck.Receive() == "2");
  CHECK((client.Receive(sent).back() == value));
}

}  // namespace
}  // namespace ridge
