// What commands and replies may take of --memory, whatever clients do.

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <deque>

#include "protocol/errors.h"
#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Catch::StartsWith;

// Far less than a real process may have, so that little data crowds it.
constexpr size_t kRouterMemoryBytes = size_t{4} << 20;
constexpr size_t kLimitBytes = kRouterMemoryBytes / 8;
constexpr Duration kTimeout{2000};

std::string Text(size_t size) {
  std::string text(size, 'x');
  return text;
}

// Clients use node 0, which leads shard 0.
struct SmallCluster : SimCluster {
  explicit SmallCluster(uint64_t seed = 1)
      : SimCluster({.seed = seed,
                    .plan = {.expect = 2, .copies = 1, .shards = 2},
                    .memory_bytes = kRouterMemoryBytes,
                    .usual_delay = Duration(1),
                    .request_timeout = kTimeout}) {
    Must(Start());
    scheduler().Observe([this] { peak = std::max(peak, node(0).memory().transit()); });
  }

  SimClient& Connect() { return clients.emplace_back(*this); }
  void CheckBoundedAndFreed() {
    // The first in line may hold a pipeline and its replies, beside the pool and a read or two.
    CHECK(peak < 4 * kLimitBytes);
    scheduler().RunUntil([this] { return node(0).memory().transit() == 0; });
  }

  size_t peak = 0;
  std::deque<SimClient> clients;
};

TEST_CASE("a command past the limit is refused in its place, and the connection goes on") {
  SmallCluster cluster;
  std::string many_words = "DEL";
  while (many_words.size() < kLimitBytes / 8) many_words += " a";
  const std::string refusal = "-" + TooLargeForMemory("command", kLimitBytes);
  CHECK(cluster.Connect().CallAll(
            {"INCR a", "SET a " + Text(4 * kLimitBytes), "INCR a", many_words, "INCR a"}) ==
        std::vector<std::string>{"1", refusal, "2", refusal, "3"});
  CHECK(cluster.peak < kLimitBytes / 2);
}

TEST_CASE("a reply gathered from several shards is refused past the limit") {
  SmallCluster cluster;
  SimClient& client = cluster.Connect();
  const std::string keys = cluster.KeyIn(0) + " " + cluster.KeyIn(1);
  for (const std::string& key : WordsOf(keys)) client.Call("SETRANGE " + key + " 199999 x");
  CHECK(client.Call("MGET " + keys).size() == 400'001);
  CHECK(client.Call("MGET " + keys + " " + keys) == "-" + TooLargeForMemory("reply", kLimitBytes));
  cluster.CheckBoundedAndFreed();
}

TEST_CASE("many large commands and replies take turns, and keep their order") {
  SmallCluster cluster(GENERATE(1U, 2U, 3U));
  std::vector<size_t> sizes;
  for (int number = 0; number < 16; ++number) {
    const std::string tag = "{" + cluster.KeyIn(number % 2, number) + "}";
    sizes.push_back(1 + cluster.scheduler().Below(kLimitBytes * 9 / 10 >> number % 4));
    cluster.Connect().SendAll({"INCR " + tag, fmt::format("SET {}v {}", tag, Text(sizes.back())),
                               "GET " + tag + "v", "INCR " + tag, "GETDEL " + tag + "v"});
  }
  for (size_t at = 0; at < sizes.size(); ++at) {
    SimClient& client = cluster.clients[at];
    REQUIRE(client.Receive(2) == WordsOf("1 OK"));
    REQUIRE(client.Receive().size() == sizes[at]);
    REQUIRE(client.Receive() == "2");
    REQUIRE(client.Receive().size() == sizes[at]);
  }
  cluster.CheckBoundedAndFreed();
}

TEST_CASE("the modest replies of very many clients do not add up behind their slow writes") {
  SmallCluster cluster;
  const std::string key = cluster.KeyIn(0);
  SimClient(cluster).Call("SET " + key + " " + Text(10'000));
  while (cluster.clients.size() < 300) cluster.Connect();
  cluster.scheduler().RunFor(Duration(100));
  cluster.node(1).Hold(SimThread::kLog, true);
  for (SimClient& client : cluster.clients)
    client.SendAll({"SET " + cluster.KeyIn(1) + " slow", "GET " + key});
  cluster.scheduler().RunFor(kTimeout / 4);
  cluster.node(1).Hold(SimThread::kLog, false);
  for (SimClient& client : cluster.clients)
    REQUIRE(client.Receive(2) == std::vector<std::string>{"OK", Text(10'000)});
  cluster.CheckBoundedAndFreed();
}

TEST_CASE("clients that stop reading or sending hold up only large commands, and not for ever") {
  SmallCluster cluster;
  SimClient& bystander = cluster.Connect();
  bystander.Call("SETRANGE large 200000 x");
  const bool stop_reading = GENERATE(false, true);
  for (int number = 0; number < 12; ++number) {
    SimClient& client = cluster.Connect();
    client.stream().PauseReading(stop_reading);
    Buffer half("*2\r\n$4\r\nECHO\r\n$400000\r\n" + Text(300'000));
    stop_reading ? client.SendAll(std::vector<std::string>(20, "GET large"))
                 : client.stream().Write(half);
  }
  cluster.scheduler().RunFor(kTimeout / 2);
  const Instant start = cluster.scheduler().Now();
  CHECK(bystander.CallAll(std::vector<std::string>(300, "INCR small")).back() == "300");
  CHECK(cluster.scheduler().Now() - start < kTimeout / 4);
  CHECK(cluster.node(0).sessions() == 13);

  CHECK(bystander.Call("ECHO " + Text(400'000)).size() == 400'000);
  CHECK(cluster.node(0).sessions() < 13);
  cluster.clients.clear();
  cluster.CheckBoundedAndFreed();
}

TEST_CASE("those in line behind a slow sender get an error in time, and the sender finishes") {
  SmallCluster cluster;
  const std::string large = Text(400'000);
  REQUIRE(cluster.Connect().Call("SET " + cluster.KeyIn(0) + " " + large) == "OK");
  SimClient& slow = cluster.Connect();
  const auto trickle = [&](std::string_view bytes) {
    Buffer piece(bytes);
    slow.stream().Write(piece);
    cluster.scheduler().RunFor(kTimeout / 10);
  };
  trickle("*2\r\n$4\r\nECHO\r\n$400000\r\n" + Text(200'000));
  SimClient& writer = cluster.Connect();
  SimClient& reader = cluster.Connect();
  writer.SendAll({"ECHO " + large, "PING"});
  reader.Send("GET " + cluster.KeyIn(0));
  for (int piece = 0; piece < 19; ++piece) trickle(Text(10'000));
  REQUIRE(writer.arrived() == 2);
  REQUIRE(reader.arrived() == 1);
  CHECK_THAT(writer.Receive(), StartsWith("-OOM"));
  CHECK_THAT(reader.Receive(), StartsWith("-TRYAGAIN"));
  trickle(Text(10'000) + "\r\n");
  CHECK(slow.Receive().size() == large.size());
  cluster.CheckBoundedAndFreed();
}

TEST_CASE("commands that wait for a stuck shard do not hold up small ones for another") {
  SmallCluster cluster;
  cluster.node(1).Hold(SimThread::kLoop, true);
  for (int number = 0; number < 20; ++number)
    cluster.Connect().Send(fmt::format("SET {} {}", cluster.KeyIn(1), Text(50'000)));
  const MemoryBudget& memory = cluster.node(0).memory();
  cluster.scheduler().RunUntil([&] { return memory.transit() > memory.transit_limit(); });
  CHECK(SimClient(cluster).Call("INCR " + cluster.KeyIn(0)) == "1");
  for (SimClient& client : cluster.clients) CHECK(client.arrived() == 0);
  cluster.node(1).Hold(SimThread::kLoop, false);
  for (SimClient& client : cluster.clients) CHECK(client.Receive() == "OK");
  cluster.CheckBoundedAndFreed();
}

TEST_CASE("clients that write a long pipeline before they read take turns") {
  SmallCluster cluster;
  constexpr size_t kCommands = 500;
  for (int number = 0; number < 6; ++number) {
    cluster.Connect().stream().PauseReading(true);
    cluster.clients.back().SendAll(std::vector(kCommands, "ECHO " + Text(1000)));
  }
  cluster.scheduler().RunUntil([&] {
    size_t arrived = 0;
    for (SimClient& client : cluster.clients) {
      if (client.stream().backlog() == 0) client.stream().PauseReading(false);
      arrived += client.arrived();
    }
    return arrived == kCommands * cluster.clients.size();
  });
  cluster.CheckBoundedAndFreed();
}

TEST_CASE("a large command waits for the cache to shrink, until the request timeout") {
  SmallCluster cluster;
  MemoryBudget& memory = cluster.node(0).memory();
  SimClient& client = cluster.Connect();
  const std::string large = "ECHO " + Text(GENERATE(kLimitBytes / 4, kLimitBytes / 2));
  memory.AddCached(2 * kRouterMemoryBytes);
  client.SendAll({"ECHO before", large, "ECHO after", large});
  CHECK(client.Receive() == "before");
  CHECK_THAT(client.Receive(), StartsWith("-OOM memory for the command was not freed in time"));
  CHECK(client.Receive() == "after");
  cluster.scheduler().RunFor(kTimeout / 2);
  CHECK(client.arrived() == 0);
  memory.AddCached(-2 * int64_t{kRouterMemoryBytes});
  CHECK(client.Receive().size() == large.size() - 5);
}

}  // namespace
}  // namespace ridge
