#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20;

TEST_CASE("large replies to a client that does not read stay bounded, and complete once it reads") {
  SimCluster cluster({.usual_delay = Duration(1),
                      .request_timeout = Duration(1000),
                      .output_pause_bytes = kMegabyte});
  Must(cluster.Start());
  SimClient client(cluster);
  client.Call(fmt::format("SETRANGE {{tag}}large {} x", kMegabyte - 1));
  constexpr int kReplies = 80;
  client.stream().PauseReading(true);
  std::vector<std::string> pipeline;
  for (int count = 0; count < kReplies; ++count) {
    pipeline.insert(pipeline.end(), {"GET {tag}large", "INCR {tag}counter"});
  }
  client.SendAll(pipeline);
  cluster.scheduler().RunFor(3 * cluster.options().request_timeout);
  // A worker gives one client about 16 MB at a time.
  CHECK(client.stream().unread() >= kMegabyte);
  CHECK(client.stream().unread() < 20 * kMegabyte);
  CHECK(SimClient(cluster).Call("SET other value") == "OK");

  client.stream().PauseReading(false);
  for (int count = 1; count <= kReplies; ++count) {
    REQUIRE(client.Receive().size() == kMegabyte);
    REQUIRE(client.Receive() == std::to_string(count));
  }
}

TEST_CASE("a client may write a long pipeline before it reads, up to the input limit") {
  SimCluster cluster({.output_pause_bytes = 1024, .input_limit_bytes = 2 * kMegabyte});
  Must(cluster.Start());
  SimClient client(cluster);
  client.stream().PauseReading(true);
  const std::string word(1000, 'x');
  const size_t commands = GENERATE(2000, 5000);
  client.SendAll(std::vector(commands, "ECHO " + word));
  cluster.scheduler().RunUntil([&] { return client.closed() || client.stream().backlog() == 0; });
  client.stream().PauseReading(false);
  cluster.scheduler().RunUntil([&] { return client.closed() || client.arrived() == commands; });
  CHECK(client.closed() == (commands == 5000));
  CHECK(cluster.node(0).sessions() == (client.closed() ? 0 : 1));
  CHECK(SimClient(cluster).Call("PING") == "PONG");
}

TEST_CASE("a client that half-closes still gets all its replies") {
  SimCluster cluster({.seed = GENERATE(1U, 2U, 3U)});
  Must(cluster.Start());
  SimClient client(cluster);
  client.SendAll(std::vector<std::string>(3000, "INCR counter"));
  client.SendAll({"SETRANGE large 500000 x", "DBSIZE", "GET large"});
  client.stream().EndWriting();
  cluster.scheduler().RunUntil([&] { return client.closed(); });
  CHECK(client.Receive(3000).back() == "3000");
  CHECK(client.Receive(2) == WordsOf("500001 2"));
  CHECK(client.Receive().size() == 500'001);
  CHECK(cluster.node(0).sessions() == 0);
}

TEST_CASE("a client that vanishes in the middle of a round leaves no session behind") {
  SimCluster cluster({.plan = kThreeCopies, .request_timeout = Duration(1000)});
  SimScheduler& scheduler = cluster.scheduler();
  Must(cluster.Start());
  const bool shards_stuck = GENERATE(false, true);
  cluster.node(1).Hold(SimThread::kLoop, shards_stuck);
  for (int count = 0; count < 40; ++count) {
    SimClient client(cluster);
    client.stream().PauseReading(scheduler.OneIn(2));
    client.SendAll({"PING", "INCR a", "SETRANGE b 200000 x", "GET b", "MGET a b c", "KEYS *"});
    scheduler.RunFor(Duration(scheduler.Below(60)));
  }
  scheduler.RunFor(5 * cluster.options().request_timeout);
  CHECK(cluster.node(0).sessions() == 0);
}

TEST_CASE("large replies from one worker do not pile up behind a slow one") {
  SimCluster cluster({.plan = {.expect = 2, .copies = 1, .shards = 2}, .usual_delay = Duration(1)});
  Must(cluster.Start());
  SimClient client(cluster);
  const std::string counter = cluster.KeyIn(0, 1);
  client.Call(fmt::format("SETRANGE {} {} x", cluster.KeyIn(0), kMegabyte - 1));
  client.Call("SET " + cluster.KeyIn(1) + " slow");
  constexpr int kReplies = 40;
  std::vector<std::string> pipeline = {"GET " + cluster.KeyIn(1)};
  for (int count = 0; count < kReplies; ++count) {
    pipeline.insert(pipeline.end(), {"GET " + cluster.KeyIn(0), "INCR " + counter});
  }
  cluster.node(1).Hold(SimThread::kLoop, true);
  client.SendAll(pipeline);
  cluster.scheduler().RunFor(Duration(5000));
  CHECK(std::stoi(SimClient(cluster).Call("GET " + counter)) <= 16);

  cluster.node(1).Hold(SimThread::kLoop, false);
  CHECK(client.Receive() == "slow");
  for (int count = 1; count <= kReplies; ++count) {
    REQUIRE(client.Receive().size() == kMegabyte);
    REQUIRE(client.Receive() == std::to_string(count));
  }
}

}  // namespace
}  // namespace ridge
