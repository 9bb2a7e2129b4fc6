// Collections are logged as edits, which a backup or a replay can apply only to a cached page.

#include <catch2/catch.hpp>

#include "tests/simulation/check_disk.h"
#include "tests/simulation/collection_workload.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

constexpr ClusterPlan kOneShardOnThree{.expect = 3, .copies = 3, .shards = 1};

// A cluster that evicts all that it has cut.
struct Uncached {
  explicit Uncached(ClusterPlan plan = kOneShardOnThree, uint64_t seed = 1,
                    size_t dirty_bytes = 4096)
      : cluster({.seed = seed,
                 .plan = plan,
                 .workers = 1,
                 .segment_bytes = 32 * kBlockBytes,
                 .log_budget_bytes = 256 * kBlockBytes,
                 .max_dirty_bytes = dirty_bytes,
                 .max_cache_bytes = 1,
                 .chops = false,
                 .request_timeout = Duration(50'000)}) {
    Must(cluster.Start());
    if (front != 0) Must(cluster.StartNode(front));
    cluster.AwaitHealthy();
  }

  std::string Call(const std::string& command) { return SimClient(cluster, front).Call(command); }
  Shard* Find(CopyConfig copy) {
    return cluster.node(cluster.NumberOf(copy.node)).FindCopy(copy.id);
  }
  Shard& CopyOf(CopyConfig copy) { return *Find(copy); }

  // Gives "hash" the fields from 0 up, which live that long if it is not 0.
  void FillHash(int fields, int lifetime_ms = 0) {
    std::string command = "HSETEX hash ";
    if (lifetime_ms != 0) command += fmt::format("PX {} ", lifetime_ms);
    command += fmt::format("FIELDS {}", fields);
    for (int field = 0; field < fields; ++field) command += fmt::format(" {} {:060}", field, 0);
    REQUIRE(Call(command) == "1");
    scheduler.RunFor(2 * kLongEnoughToCut);
  }

  size_t StoredPages() {
    size_t pages = 0;
    for (const CopyConfig& copy : cluster.map().shards[0].copies) {
      const auto cursor = CopyOf(copy).store().Read(rows::Prefix(rows::Kind::kPage, kSlots, 0));
      for (cursor->Seek(""); cursor->valid(); cursor->Next()) ++pages;
    }
    return pages;
  }

  // Nothing runs after this.
  void CheckCopies() {
    Must(cluster.Start());
    cluster.AwaitPrimariesHome();
    scheduler.RunUntil([&] {
      return std::ranges::all_of(cluster.map().shards, [&](const ShardConfig& shard) {
        return std::ranges::all_of(shard.copies, [&](CopyConfig copy) {
          return IsLevelWith(CopyOf(copy), CopyOf(shard.copies[0]));
        });
      });
    });
    for (const ShardConfig& shard : cluster.map().shards) {
      const auto expected = Must(RowsAfterLastCut(CopyOf(shard.copies[0])));
      for (const CopyConfig& copy : std::span(shard.copies).subspan(1)) {
        CHECK((Must(RowsAfterLastCut(CopyOf(copy))) == expected));
      }
    }
    cluster.CrashAll(Loss::kNone);
    for (int node = 0; node < cluster.size(); ++node) CheckDisk(node);
  }
  void CheckDisk(int node) { REQUIRE_THAT(Check(cluster.disk(node)), Catch::Equals("")); }

  SimCluster cluster;
  SimScheduler& scheduler = cluster.scheduler();
  const int front = cluster.size() > 1 ? cluster.proxy() : 0;
};

TEST_CASE("collections come through crashes and failovers as on a node that has none") {
  const uint64_t seed = GENERATE(range(1, 5));
  CAPTURE(seed);
  const bool lone = seed % 4 == 0;
  Uncached store(lone ? ClusterPlan{1, 1, 2} : ClusterPlan{3, 3, 2}, seed, 40'000 << seed % 3);
  SimCluster& cluster = store.cluster;
  SimScheduler& scheduler = store.scheduler;
  SimCluster model({.plan = {.shards = 1},
                    .workers = 1,
                    .segment_bytes = 1 << 20,
                    .log_budget_bytes = 1 << 30,
                    .max_dirty_bytes = SIZE_MAX,
                    .chops = false});
  Must(model.Start());
  SimClient models_client(model);
  CollectionWorkload workload(cluster);

  const auto fail = [&] {
    const Loss loss = std::array{Loss::kNone, Loss::kDropUnsynced, Loss::kTear}[scheduler.Below(3)];
    const int node = static_cast<int>(scheduler.Below(cluster.size()));
    scheduler.OneIn(3) ? cluster.CrashAll(loss) : cluster.Crash(node, loss);
    store.CheckDisk(node);
    scheduler.RunFor(scheduler.UpTo(Duration(2000)));
    Must(cluster.Start());
  };
  const auto compare = [&](const std::vector<std::string>& commands, bool fails) {
    SimClient client(cluster, store.front);
    client.SendAll(commands);
    scheduler.RunFor(scheduler.UpTo(Duration(40)));
    // A lone node would take its client's connection with it.
    if (fails && !lone) fail();
    const std::vector<std::string> expected = models_client.CallAll(commands);
    for (size_t at = 0; at < commands.size(); ++at) {
      const std::string reply = client.Receive();
      if (reply == expected[at] && !reply.starts_with("-ERR unknown")) continue;
      FAIL(fmt::format("{:.99} gives {:.99}, not {:.99}", commands[at], reply, expected[at]));
    }
    if (fails && lone) fail();
  };

  bool backup_loaded = false;
  scheduler.Observe([&] {
    const ShardConfig& shard = cluster.map().shards[0];
    if (lone || backup_loaded || !cluster.IsServing(cluster.NumberOf(shard.copies.back().node)))
      return;
    const Shard* copy = store.Find(shard.copies.back());
    backup_loaded = copy != nullptr && copy->unapplied_bytes() > 0;
  });
  for (int round = 0; round < 50; ++round) {
    CAPTURE(round);
    std::vector<std::string> commands(12);
    for (std::string& command : commands) command = workload.Next();
    compare(commands, /*fails=*/round % 8 == 7);
    if (round % 8 == 5) cluster.AwaitHealthy();
    for (SimCluster* each : {&cluster, &model}) each->scheduler().MoveWallClock(Duration(400));
  }
  scheduler.Observe(nullptr);
  CHECK((backup_loaded || lone));
  Must(cluster.PassPrimariesOn());
  compare(workload.Survey(), /*fails=*/false);
  store.CheckCopies();
}

TEST_CASE_METHOD(Uncached, "a cold hash's fields expire unread, and its key with the last") {
  FillHash(600, 1000);
  REQUIRE(Call("HPEXPIRE hash 9000 FIELDS 1 7") == "1");
  if (GENERATE(false, true)) cluster.CrashAll(Loss::kTear);
  Must(cluster.Start());
  cluster.AwaitHealthy();
  scheduler.MoveWallClock(Duration(2000));
  scheduler.RunFor(Duration(3000));
  // The reader finds nothing left to delete.
  const Shard& primary = CopyOf(cluster.map().shards[0].copies[0]);
  const LogIndex before = primary.committed();
  CHECK(Call("HKEYS hash") == "7");
  CHECK(primary.committed() == before);
  scheduler.RunFor(Duration(25'000));
  scheduler.MoveWallClock(Duration(9000));
  SimClient(cluster, front).Await("DBSIZE", "0");
  CheckCopies();
}

TEST_CASE_METHOD(Uncached, "thousands of fields that expire at once never show to a reader") {
  FillHash(2500, 1000);
  REQUIRE(Call("HSET hash kept 1") == "1");
  scheduler.MoveWallClock(Duration(2000));
  SimClient client(cluster, front);
  client.SendAll({"HGET hash 999", "HLEN hash", "HGETALL hash"});
  if (GENERATE(false, true)) {
    Shard& primary = CopyOf(cluster.map().shards[0].copies[0]);
    scheduler.RunUntil([&, before = primary.committed()] { return primary.committed() > before; });
    REQUIRE(client.arrived() == 0);
    cluster.Crash(0, Loss::kTear);
  }
  CHECK(client.Receive(3) == std::vector<std::string>{SimClient::kNil, "1", "kept 1"});
  CheckCopies();
}

TEST_CASE_METHOD(Uncached, "a backup that is promoted with entries to apply serves nothing stale") {
  FillHash(200);
  for (const int node : {1, 2}) cluster.node(node).Hold(SimThread::kLoad, true);
  SimClient client(cluster, front);
  // The marker is not cut, so to read it takes no load.
  for (const char* command : {"SET marker old", "HSET hash 7 new", "SET marker new"}) {
    client.Call(command);
  }
  scheduler.RunFor(kAWhile);
  cluster.Crash(0, Loss::kTear);
  scheduler.RunUntil([&] { return cluster.NumberOf(cluster.map().shards[0].primary()) != 0; });
  client.SendAll({"GET marker", "HGET hash 7"});
  scheduler.RunFor(Duration(2000));
  REQUIRE(CopyOf(cluster.map().shards[0].copies[0]).unapplied_bytes() > 0);
  CHECK(client.arrived() == 0);
  for (const int node : {1, 2}) cluster.node(node).Hold(SimThread::kLoad, false);
  CHECK(client.Receive(2) == std::vector<std::string>{"new", "new"});
  CheckCopies();
}

TEST_CASE_METHOD(Uncached, "the rows of a large collection that is deleted leave every store") {
  FillHash(2500);
  // So many go as a range.
  REQUIRE(StoredPages() > size_t{3} * 64);
  const std::string command = GENERATE("DEL hash", "SET hash text", "PEXPIRE hash 1");
  Call(command);
  scheduler.MoveWallClock(Duration(2));
  if (command == "DEL hash") cluster.CrashAll(Loss::kTear);
  Must(cluster.Start());
  scheduler.RunFor(Duration(25'000));
  CHECK(StoredPages() == 0);
  CheckCopies();
}

}  // namespace
}  // namespace ridge
