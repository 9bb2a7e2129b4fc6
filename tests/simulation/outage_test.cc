#include <catch2/catch.hpp>

#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Catch::StartsWith;

constexpr Duration kOutageTimeout{2000};

// Three nodes with one copy of one shard each, and a client of node 0.
struct Unreplicated {
  Unreplicated() {
    Must(cluster.Start());
    client.emplace(cluster);
    key = cluster.KeyIn(1);
    REQUIRE(client->Call("INCR " + key) == "1");
  }

  // The reply to `command`, which must take the whole timeout while another shard goes on.
  std::string AfterTimeout(const std::string& command) {
    const Instant sent = cluster.scheduler().Now();
    client->Send(command);
    CHECK(SimClient(cluster).Call("SET " + cluster.KeyIn(2) + " value") == "OK");
    CHECK(client->arrived() == 0);
    std::string reply = client->Receive();
    CHECK(cluster.scheduler().Now() - sent >= kOutageTimeout);
    CHECK(cluster.scheduler().Now() - sent < kOutageTimeout + Duration(200));
    return reply;
  }

  SimCluster cluster{
      {.plan = {.expect = 3, .copies = 1, .shards = 3}, .request_timeout = kOutageTimeout}};
  std::optional<SimClient> client;
  std::string key;
};

TEST_CASE_METHOD(Unreplicated, "a write for a dead node gets TRYAGAIN and is never applied") {
  cluster.Crash(1, Loss::kNone);
  cluster.scheduler().RunFor(Duration(100));
  CHECK_THAT(AfterTimeout("INCR " + key), StartsWith("-TRYAGAIN"));
  Must(cluster.Start());
  CHECK(client->Call("INCR " + key) == "2");
}

TEST_CASE_METHOD(Unreplicated, "a paused node leaves a write UNCERTAIN, and a read to try again") {
  cluster.node(1).Hold(SimThread::kLoop, true);
  CHECK_THAT(AfterTimeout("GET " + key), StartsWith("-TRYAGAIN"));
  cluster.node(1).Hold(SimThread::kLoop, false);
  CHECK(client->Call("GET " + key) == "1");

  cluster.node(1).Hold(SimThread::kLoop, true);
  CHECK_THAT(AfterTimeout("INCR " + key), StartsWith("-UNCERTAIN"));
  // The silent link has been given up, so this one is never sent.
  CHECK_THAT(AfterTimeout("INCRBY " + key + " 10"), StartsWith("-TRYAGAIN"));
  cluster.node(1).Hold(SimThread::kLoop, false);
  const std::string value = client->Call("GET " + key);
  CHECK((value == "1" || value == "2"));
  cluster.scheduler().RunFor(kOutageTimeout);
  CHECK(client->Call("GET " + key) == value);
}

TEST_CASE_METHOD(Unreplicated, "a restart within the timeout is only a pause") {
  cluster.Crash(1, Loss::kTear);
  cluster.scheduler().RunFor(Duration(100));
  client->SendAll({"INCR " + key, "GET " + key, "INCR " + key});
  cluster.scheduler().RunFor(kOutageTimeout / 2);
  Must(cluster.Start());
  CHECK(client->Receive(3) == WordsOf("2 2 3"));
}

TEST_CASE("with links breaking, a write counts once, and not at all after TRYAGAIN") {
  const uint64_t seed = GENERATE(1U, 2U, 3U);
  SimCluster cluster({.seed = seed, .plan = kThreeCopies, .request_timeout = Duration(60)});
  SimScheduler& scheduler = cluster.scheduler();
  Must(cluster.Start());
  SimClient client(cluster, 1);
  const std::string key = cluster.KeyIn(0);
  std::vector<std::string> replies;
  for (int number = 0; number < 200; ++number) {
    client.Send("APPEND " + key + " <" + std::to_string(number) + ">");
    scheduler.RunFor(Duration(scheduler.Below(10)));
    if (scheduler.OneIn(3)) cluster.network().Break(0, 1 + scheduler.Below(2));
    replies.push_back(client.Receive());
  }
  scheduler.RunFor(Duration(2000));
  const std::string value = client.Call("GET " + key);
  std::map<char, int> errors;
  for (size_t number = 0; number < replies.size(); ++number) {
    const std::string mark = "<" + std::to_string(number) + ">";
    const std::string& reply = replies[number];
    CAPTURE(seed, mark, reply);
    REQUIRE(value.find(mark) == value.rfind(mark));
    if (reply.starts_with('-')) ++errors[reply[1]];
    if (reply.starts_with("-TRYAGAIN")) {
      REQUIRE(value.find(mark) == std::string::npos);
    } else if (!reply.starts_with("-UNCERTAIN")) {
      REQUIRE(std::to_string(value.find(mark) + mark.size()) == reply);
    }
  }
  CHECK(errors['U'] > 0);
}

TEST_CASE("writes wait for a dead backup while the map store is down, and not after") {
  SimCluster cluster({.plan = kThreeCopies});
  Must(cluster.Start());
  const std::string key = cluster.KeyIn(0);
  SimClient early(cluster);
  SimClient late(cluster);
  REQUIRE(early.Call("INCR " + key) == "1");
  cluster.node(0).Hold(SimThread::kMap, true);
  cluster.node(2).Hold(SimThread::kLog, true);
  early.Send("INCR " + key);
  cluster.scheduler().RunFor(Duration(200));
  cluster.Crash(2, Loss::kTear);
  cluster.scheduler().RunFor(Duration(200));
  late.Send("INCR " + key);
  cluster.scheduler().RunFor(Duration(3000));
  CHECK(early.arrived() + late.arrived() == 0);
  cluster.node(0).Hold(SimThread::kMap, false);
  CHECK(early.Receive() == "2");
  CHECK(late.Receive() == "3");
}

TEST_CASE_METHOD(Unreplicated, "a write that timed out while its key loaded never runs later") {
  for (int count = 0; count < 100; ++count) client->Call("INCR " + cluster.KeyIn(1, 1));
  cluster.Crash(1, Loss::kNone);
  Must(cluster.Start());
  client->Await("EXISTS " + cluster.KeyIn(1, 1), "1");
  cluster.node(1).Hold(SimThread::kLoad, true);
  CHECK_THAT(AfterTimeout("INCR " + key), StartsWith("-UNCERTAIN"));
  cluster.scheduler().RunFor(Duration(100));
  cluster.node(1).Hold(SimThread::kLoad, false);
  CHECK(client->Call("INCR " + key) == "2");
}

TEST_CASE_METHOD(Unreplicated, "a link that is never welcomed is dialled again") {
  cluster.Crash(1, Loss::kNone);
  cluster.scheduler().RunFor(Duration(100));
  SimLoop stranger(cluster.scheduler());
  std::vector<std::unique_ptr<Stream>> ignored;
  for (int worker = 0; worker < cluster.options().workers; ++worker) {
    cluster.network().Listen({1, worker}, stranger, [&](std::unique_ptr<Stream> stream) {
      ignored.push_back(std::move(stream));
    });
  }
  CHECK_THAT(client->Call("INCR " + key), StartsWith("-TRYAGAIN"));
  REQUIRE(!ignored.empty());
  cluster.network().StopListening(1);
  Must(cluster.Start());
  client->Await("GET " + key, "1");
}

}  // namespace
}  // namespace ridge
