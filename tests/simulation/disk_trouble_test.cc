#include <catch2/catch.hpp>

#include "node/cutter.h"
#include "node/intake.h"
#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

using Catch::Contains;
using Catch::StartsWith;

// A lone node with one key in each of two stores, and one more in its log alone.
struct Stored {
  Stored() {
    Must(cluster.Start());
    first = cluster.KeyIn(0);
    logged = cluster.KeyIn(0, 1);
    second = cluster.KeyIn(1);
    Call("MSET " + first + " 1 " + second + " 2");
    cluster.scheduler().RunFor(kLongEnoughToCut);
    cluster.node(0).Hold(SimThread::kCut, true);
    Call("SET " + logged + " 3");
    cluster.CrashAll(Loss::kDropUnsynced);
  }

  std::string Call(const std::string& command) { return SimClient(cluster).Call(command); }
  std::string FirstStore() const {
    return "/data/shards/" +
           std::to_string(static_cast<uint32_t>(cluster.map().shards[0].copies[0].id));
  }
  std::string FileOfFirstStore(std::string_view part) {
    for (const std::string& name : Must(cluster.disk(0).List(FirstStore()))) {
      if (name.find(part) != name.npos) return FirstStore() + "/" + name;
    }
    FAIL("no such file");
    return "";
  }

  SimCluster cluster{{.workers = 1, .max_dirty_bytes = 0}};
  std::string first, logged, second;
};

TEST_CASE_METHOD(Stored, "a damaged store takes down its shard alone, which comes back whole") {
  const std::string file = FileOfFirstStore(GENERATE("CURRENT", "MANIFEST", ".sst"));
  cluster.disk(0).FlipByte(file, 9);
  Must(cluster.Start());
  for (const std::string& command : {"GET " + first, "INCR " + first}) {
    CHECK_THAT(Call(command), StartsWith("-IOERR") && Contains("shard") && Contains(FirstStore()));
  }
  CHECK_THAT(Call("RIDGE STATUS"), Contains(R"("healthy":false)") && Contains(FirstStore()));
  // Enough for the log to be reused many times.
  for (int count = 3; count < 150; ++count)
    REQUIRE(Call("INCR " + second) == std::to_string(count));
  CHECK(cluster.LogFiles(0).size() < 12);

  cluster.CrashAll(Loss::kDropUnsynced);
  cluster.disk(0).FlipByte(file, 9);
  Must(cluster.Start());
  CHECK(Call("MGET " + first + " " + logged + " " + second) == "1 3 149");
}

TEST_CASE_METHOD(Stored, "a missing store takes down its shard, and all missing refuse the start") {
  Must(cluster.disk(0).Rename(FirstStore(), "/elsewhere"));
  Must(cluster.Start());
  CHECK_THAT(Call("GET " + logged), StartsWith("-IOERR") && Contains(FirstStore() + " is missing"));
  CHECK_THAT(Call("DBSIZE"), StartsWith("-IOERR"));
  CHECK(Call("GET " + second) == "2");

  cluster.CrashAll(Loss::kNone);
  Must(cluster.disk(0).Rename("/data/shards", "/all"));
  CHECK_THAT(MessageOf(cluster.Start()), Contains("missing"));
}

TEST_CASE_METHOD(Stored,
                 "on a full disk writes get an error and reads go on, until there is room") {
  Must(cluster.Start());
  cluster.scheduler().RunFor(kLongEnoughToCut);
  cluster.disk(0).LeaveFree(GENERATE(0, 3 * kBlockBytes));
  cluster.scheduler().RunFor(kLongEnoughToCut);
  CHECK_THAT(Call("INCR " + first), StartsWith("-NOSPACE") && Contains("not applied"));
  CHECK(Call("MGET " + first + " " + second) == "1 2");
  CHECK_THAT(Call("RIDGE STATUS"), Contains(R"("healthy":false)") && Contains("disk"));
  // The reserve is for this.
  CHECK(Call("DEL " + second) == "1");

  cluster.disk(0).LeaveFree(uint64_t{1} << 40);
  SimClient(cluster).Await("INCR " + first, "2");
  cluster.CrashAll(Loss::kDropUnsynced);
  Must(cluster.Start());
  CHECK(Call("MGET " + first + " " + second) == "2 (nil)");
}

// A lone node whose disk is below its reserve. Each key but "small" holds more than a small write.
struct BelowReserve {
  static constexpr int kElements = 1500;

  BelowReserve() {
    Must(cluster.Start());
    REQUIRE(Call("MSET small 1 {a}string " + text) == "OK");
    std::string push = "RPUSH {a}list", add = "ZADD {a}zset";
    for (int number = 0; number < kElements; ++number) {
      const std::string element = std::to_string(number) + std::string(900, 'e');
      push.append(" ").append(element);
      add.append(" 0 ").append(element);
    }
    for (const std::string& fill : {push, add}) REQUIRE(Call(fill) == std::to_string(kElements));
    cluster.scheduler().RunFor(kLongEnoughToCut);
    cluster.disk(0).LeaveFree(2 << 20);
    cluster.scheduler().RunFor(kLongEnoughToCut);
    REQUIRE_THAT(Call("INCR small"), StartsWith("-NOSPACE"));
  }

  std::string Call(const std::string& command) { return SimClient(cluster).Call(command); }
  std::vector<std::string> Values() {
    return SimClient(cluster).CallAll({"GET {a}string", "LRANGE {a}list 0 -1",
                                       "ZRANGE {a}zset 0 -1", "DBSIZE", "SELECT 1", "DBSIZE"});
  }

  const std::string text = std::string(Intake::kSmallBytes + 1000, 't');
  SimCluster cluster{{.plan = {1, 1, 1},
                      .workers = 1,
                      .segment_bytes = 256 * kBlockBytes,
                      .log_budget_bytes = 1 << 30,
                      .chops = false}};
};

TEST_CASE_METHOD(BelowReserve, "a disk's reserve is not for moving large values") {
  const std::vector<std::string> before = Values();
  std::vector<std::string> moves;
  for (const std::string name : {"string", "list", "zset"}) {
    moves.push_back("MOVE {a}" + name + " 1");
    moves.push_back(std::string("RENAME {a}").append(name).append(" {b}").append(name));
  }
  for (const std::string& move : moves) {
    CAPTURE(move);
    CHECK_THAT(Call(move), StartsWith("-NOSPACE") && Contains("not applied"));
  }
  CHECK((Values() == before));

  cluster.disk(0).LeaveFree(uint64_t{1} << 40);
  cluster.CrashAll(Loss::kNone);
  Must(cluster.Start());
  CHECK((Values() == before));
  CHECK(Call("MOVE {a}string 1") == "1");
  CHECK(Call("RENAME {a}list {b}list") == "OK");
}

TEST_CASE_METHOD(BelowReserve, "a disk's reserve serves commands that store little or delete") {
  CHECK(Call("RENAME {a}list {a}queue") == "OK");
  CHECK(Call("RENAME {a}zset {a}ranking") == "OK");
  CHECK(Call("MOVE small 1") == "1");
  CHECK(Call("LTRIM {a}queue 0 9") == "OK");
  CHECK(Call("ZREMRANGEBYRANK {a}ranking 10 -1") == std::to_string(kElements - 10));
  CHECK(Call("DEL {a}string") == "1");
  CHECK(SimClient(cluster).CallAll(
            {"LLEN {a}queue", "ZCARD {a}ranking", "DBSIZE", "SELECT 1", "GET small"}) ==
        std::vector<std::string>{"10", "10", "2", "OK", "1"});
  CHECK_THAT(Call("INCR small"), StartsWith("-NOSPACE"));
}

TEST_CASE("a node that fills its disk can store what it took, and still takes deletions") {
  constexpr uint64_t kDiskBytes = 3 << 20;
  SimCluster cluster({.plan = {1, 1, 8},
                      .workers = 1,
                      .segment_bytes = 32 * kBlockBytes,
                      .log_budget_bytes = 1 << 30,
                      .max_dirty_bytes = SIZE_MAX,
                      .chops = false});
  Must(cluster.Start());
  cluster.disk(0).LeaveFree(kDiskBytes);
  cluster.scheduler().RunFor(kLongEnoughToCut);
  SimClient client(cluster);
  const auto set = [&](int key, size_t bytes) {
    std::string value(bytes, ' ');
    for (char& each : value) each = static_cast<char>('!' + cluster.scheduler().Below(90));
    return client.Call("SET key" + std::to_string(key) + " " + value);
  };
  CHECK_THAT(set(0, kDiskBytes), StartsWith("-NOSPACE"));
  int keys = 0;
  while (set(keys, 15'000) == "OK") ++keys;
  CHECK(keys * uint64_t{15'000} > kDiskBytes / 4);

  cluster.scheduler().RunFor(Cutter::kSettleAfter + kLongEnoughToCut);
  CHECK_THAT(client.Call("RIDGE STATUS"), !Contains("its cuts fail"));
  REQUIRE(client.Call("FLUSHALL") == "OK");
  cluster.scheduler().RunFor(Cutter::kSettleAfter + kLongEnoughToCut);
  CHECK_THAT(client.Call("RIDGE STATUS"), !Contains("its cuts fail"));
}

TEST_CASE("a backup whose store fails holds up that shard alone") {
  SimCluster cluster({.plan = {.expect = 2, .copies = 2, .shards = 4},
                      .workers = 1,
                      .memory_bytes = size_t{4} << 20,
                      .chops = false});
  Must(cluster.Start());
  const ShardConfig& failing = cluster.map().shards[0];
  REQUIRE(cluster.map().shards[2].primary() == failing.primary());
  const std::string store =
      "/data/shards/" + std::to_string(static_cast<uint32_t>(failing.copies[1].id)) + "/";
  cluster.disk(1).FailWrites([&](const std::string& path) { return path.starts_with(store); });
  const std::string set = "SET " + cluster.KeyIn(0) + " " + std::string(15'000, 'v');
  SimClient flood(cluster);
  REQUIRE(flood.Call(set) == "OK");
  cluster.scheduler().RunFor(kLongEnoughToCut);
  // More than the worker lets its shards have uncommitted together.
  flood.SendAll(std::vector(10, set));
  cluster.scheduler().RunFor(Duration(1500));

  SimClient other(cluster);
  for (int count = 1; count <= 20; ++count) {
    other.Send("INCR " + cluster.KeyIn(2));
    cluster.scheduler().RunFor(Duration(200));
    REQUIRE(static_cast<int>(other.arrived()) == count);
  }
  cluster.disk(1).FailWrites(nullptr);
  CHECK(flood.Receive(10) == std::vector<std::string>(10, "OK"));
}

TEST_CASE_METHOD(Stored, "an expired key reads as missing while its shard's cuts fail") {
  Must(cluster.Start());
  Call("PEXPIRE " + first + " 5000");
  cluster.disk(0).FailWrites(
      [store = FirstStore()](const std::string& path) { return path.starts_with(store); });
  Call("SET " + logged + " 4");
  cluster.scheduler().RunFor(kLongEnoughToCut);
  cluster.scheduler().MoveWallClock(Duration(6000));
  REQUIRE_THAT(Call("DEL " + first), StartsWith("-IOERR"));
  CHECK(Call("GET " + first) == SimClient::kNil);
}

}  // namespace
}  // namespace ridge
