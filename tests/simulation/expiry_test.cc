#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

// A lone node that cuts whatever is written.
struct Expiring {
  explicit Expiring(size_t max_cache_bytes = SIZE_MAX)
      : cluster({.max_dirty_bytes = 0, .max_cache_bytes = max_cache_bytes}) {
    Must(cluster.Start());
  }

  std::string Call(std::string_view command) { return SimClient(cluster).Call(command); }
  void Restart() {
    cluster.CrashAll(Loss::kDropUnsynced);
    Must(cluster.Start());
  }
  // Leaves every key in the store alone.
  void MakeCold() {
    scheduler.RunFor(kLongEnoughToCut);
    Restart();
  }

  SimCluster cluster;
  SimScheduler& scheduler = cluster.scheduler();
};

TEST_CASE_METHOD(Expiring, "expired keys are reclaimed though nobody reads them") {
  const std::string prefix = GENERATE("spread:", "{one-slot}:");
  std::vector<std::string> fill{"SET lasting value"};
  for (int number = 0; number < 5000; ++number) {
    fill.push_back(fmt::format("SET {}{} value PX {}", prefix, number, 1000 + number % 2 * 1000));
  }
  SimClient(cluster).CallAll(fill);
  if (GENERATE(false, true)) MakeCold();

  scheduler.MoveWallClock(Duration(1500));
  SimClient(cluster).Await("DBSIZE", "2501");
  scheduler.RunFor(kLongEnoughToCut);
  CHECK(Call("DBSIZE") == "2501");
  scheduler.MoveWallClock(Duration(1000));
  SimClient(cluster).Await("DBSIZE", "1");
  MakeCold();
  CHECK(Call("KEYS *") == "lasting");
}

struct Evicting : Expiring {
  Evicting() : Expiring(0) {}
};

TEST_CASE_METHOD(Evicting, "evicted keys expire, also behind later deadlines of their slot") {
  Call("SET {slot}:late value PX 100000");
  for (int round = 0; round < 3; ++round) {
    std::vector<std::string> fill;
    fill.reserve(600);
    for (int number = 0; number < 600; ++number) {
      fill.push_back(fmt::format("SET {{slot}}:{} value PX 5000", number));
    }
    SimClient(cluster).CallAll(fill);
    scheduler.RunFor(kLongEnoughToCut);
    REQUIRE(Call("DBSIZE") == "601");
    scheduler.MoveWallClock(Duration(6000));
    SimClient(cluster).Await("DBSIZE", "1");
  }
}

TEST_CASE_METHOD(Evicting, "a deadline that is extended while the index is being read holds") {
  Call("SET key value PX 1000");
  scheduler.RunFor(kLongEnoughToCut);
  // The index keeps the old deadline for as long as no cut is written.
  cluster.node(0).Hold(SimThread::kCut, true);
  REQUIRE(Call("PEXPIRE key 50000") == "1");
  cluster.node(0).Hold(SimThread::kLoad, GENERATE(false, true));
  scheduler.MoveWallClock(Duration(2000));
  scheduler.RunFor(kLongEnoughToCut);
  cluster.node(0).Hold(SimThread::kCut, false);
  cluster.node(0).Hold(SimThread::kLoad, false);
  scheduler.RunFor(3 * kLongEnoughToCut);
  CHECK(Call("GET key") == "value");
  scheduler.MoveWallClock(Duration(50'000));
  CHECK_NOTHROW(SimClient(cluster).Await("DBSIZE", "0"));
}

TEST_CASE_METHOD(Expiring, "cold keys expire in a database that was flushed before") {
  SimClient(cluster).CallAll({"SET key value", "FLUSHDB", "SET key value PX 1000"});
  MakeCold();
  scheduler.MoveWallClock(Duration(2000));
  CHECK_NOTHROW(SimClient(cluster).Await("DBSIZE", "0"));
}

TEST_CASE_METHOD(Expiring, "a key is not reclaimed at a deadline that it no longer has") {
  SimClient(cluster).CallAll({"SET extended 1 PX 1000", "SET persisted 2 PX 1000",
                              "SET replaced 0 PX 1000", "SET doomed 4 PX 1000"});
  if (GENERATE(false, true)) MakeCold();
  SimClient(cluster).CallAll({"PEXPIRE extended 5000", "PERSIST persisted", "SET replaced 3"});
  const int afterwards = GENERATE(0, 1, 2);
  if (afterwards == 1) Restart();
  if (afterwards == 2) MakeCold();

  scheduler.MoveWallClock(Duration(2000));
  SimClient(cluster).Await("DBSIZE", "3");
  scheduler.RunFor(kLongEnoughToCut);
  CHECK(Call("DBSIZE") == "3");
  scheduler.MoveWallClock(Duration(4000));
  SimClient(cluster).Await("DBSIZE", "2");
  CHECK(Call("MGET extended persisted replaced doomed") == "(nil) 2 3 (nil)");
}

TEST_CASE_METHOD(Expiring, "a key seen to be expired stays gone when the clock is set back") {
  const auto [observation, nothing] = GENERATE(
      table<std::string, std::string>({{"GET key", "(nil)"}, {"TTL key", "-2"}, {"KEYS *", ""}}));
  Call("SET key value PX 1000");
  if (GENERATE(false, true)) MakeCold();
  scheduler.MoveWallClock(Duration(2000));
  REQUIRE(Call(observation) == nothing);
  cluster.CrashAll(Loss::kDropUnsynced);
  scheduler.MoveWallClock(Duration(-2000));
  Must(cluster.Start());
  CHECK(Call("GET key") == SimClient::kNil);
}

}  // namespace
}  // namespace ridge
