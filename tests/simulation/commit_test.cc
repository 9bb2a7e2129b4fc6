#include <catch2/catch.hpp>

#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

TEST_CASE("no answer that depends on a write leaves before every copy has synced it") {
  const int slow_node = GENERATE(0, 1, 2);
  SimCluster cluster({.plan = kThreeCopies, .chops = false});
  Must(cluster.Start());
  const std::string word = cluster.KeyIn(0, 1);
  const std::string deleted = cluster.KeyIn(0, 2);
  const std::string other = cluster.KeyIn(0, 3);
  SimClient writer(cluster, 1);
  writer.CallAll({"SET " + word + " 1", "SET " + deleted + " 1", "SET " + other + " old"});

  cluster.node(slow_node).Hold(SimThread::kLog, true);
  writer.SendAll({"SET " + word + " new", "DEL " + deleted});
  cluster.scheduler().RunFor(kAWhile);
  const std::vector<std::pair<std::string, std::string>> dependent = {
      {"GET " + word, "new"},
      {"GET " + deleted, SimClient::kNil},
      {"EXISTS " + deleted, "0"},
      {"INCR " + word, "-ERR value is not an integer or out of range"},
      {"SETNX " + word + " other", "0"},
      {"DEL " + deleted, "0"},
      {"DBSIZE", "2"},
      {"SCAN 0 COUNT 100 MATCH " + word, "0 " + word}};
  std::deque<SimClient> readers;
  for (const auto& [command, reply] : dependent) readers.emplace_back(cluster).Send(command);
  CHECK(SimClient(cluster).Call("GET " + other) == "old");
  cluster.scheduler().RunFor(kAWhile);
  CHECK(writer.arrived() == 0);
  for (size_t at = 0; at < readers.size(); ++at) {
    CAPTURE(slow_node, dependent[at].first);
    CHECK(readers[at].arrived() == 0);
  }

  cluster.node(slow_node).Hold(SimThread::kLog, false);
  CHECK(writer.Receive(2) == WordsOf("OK 1"));
  for (size_t at = 0; at < readers.size(); ++at)
    CHECK(readers[at].Receive() == dependent[at].second);
}

TEST_CASE("a miss after a flush or an expiry waits for that to commit") {
  const bool flush = GENERATE(true, false);
  SimCluster cluster({});
  Must(cluster.Start());
  SimClient writer(cluster);
  SimClient reader(cluster);
  writer.Call("SET key value PX 500");
  cluster.node(0).Hold(SimThread::kLog, true);
  flush ? writer.Send("FLUSHDB") : cluster.scheduler().MoveWallClock(Duration(501));
  cluster.scheduler().RunFor(kAWhile);
  reader.Send("GET key");
  cluster.scheduler().RunFor(kAWhile);
  CHECK(reader.arrived() == 0);
  cluster.node(0).Hold(SimThread::kLog, false);
  CHECK(reader.Receive() == SimClient::kNil);
}

TEST_CASE("a write that waits for a larger frame is synced on an idle loop with no timer's help") {
  SimCluster cluster({.segment_bytes = 1 << 20,
                      .log_budget_bytes = 8 << 20,
                      .max_dirty_bytes = 1 << 20,
                      .usual_delay = Duration(0),
                      .chops = false});
  Must(cluster.Start());
  SimClient writer(cluster);
  writer.Call("SET key first");
  cluster.scheduler().RunFor(kAWhile);
  for (const size_t bytes : {1, 1500, 1500, 9000, 20'000}) {
    CAPTURE(bytes);
    const Instant sent = cluster.scheduler().Now();
    CHECK(writer.Call("SET key " + std::string(bytes, 'v')) == "OK");
    CHECK((cluster.scheduler().Now() - sent).count() == 0);
  }
}

}  // namespace
}  // namespace ridge
