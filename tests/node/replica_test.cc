#include <random>

#include "tests/node/replica_group.h"

namespace ridge {
namespace {

using replication::Condition;
using Writes = ReplicaGroup::Writes;

// All is as at the start, with these writes on every copy.
void CheckHealed(ReplicaGroup& group, const Writes& writes) {
  CHECK(group.Serves(0));
  CHECK(group.Committed() == writes);
  for (int copy = 0; copy < ReplicaGroup::kCopies; ++copy) {
    CHECK(group.InSync(copy));
    CHECK(group.Executed(copy) == writes);
  }
}

TEST_CASE_METHOD(ReplicaGroup, "a write commits only once every copy has synced it") {
  const int slow = GENERATE(0, 1, 2);
  Write("a");
  DeliverAll();
  Sync((slow + 1) % 3);
  Sync((slow + 2) % 3);
  DeliverAll();
  CHECK(Committed().empty());
  CHECK(Executed(1).empty());
  Sync(slow);
  DeliverAll();
  CHECK(Committed() == Writes{"a"});
}

TEST_CASE_METHOD(ReplicaGroup, "the first backup takes over, once the primary's lease has ended") {
  Write("a");
  Run(kTick);
  cut_off = {0};
  Run(replication::kLease / 2);
  CHECK(Serves(0));
  Run(replication::kGrace);
  CHECK(!Serves(0));
  CHECK(Serves(1));
  CHECK(!InSync(0));
  Write("b");
  cut_off = {};
  Run();
  CheckHealed(*this, {"a", "b"});
}

TEST_CASE_METHOD(ReplicaGroup, "a deposed primary takes back what it alone executed") {
  cut_off = {0};
  Write("orphan 1");
  Write("orphan 2");
  Run(Duration(1000));
  Write("new");
  cut_off = {};
  Run();
  CheckHealed(*this, {"new"});
}

TEST_CASE_METHOD(ReplicaGroup, "a new primary commits a write that it has and never saw commit") {
  Write("a");
  DeliverAll(/*unreachable=*/2);
  cut_off = {0};
  Run(Duration(1000));
  CHECK(Serves(1));
  CHECK(Committed() == Writes{"a"});
}

TEST_CASE_METHOD(ReplicaGroup, "a backup that is dead, stuck or leaving stops holding up writes") {
  SECTION("dead") { cut_off = {2}; }
  SECTION("stuck") { stuck_disks = {2}; }
  SECTION("leaving") { replica(2).Worsen(Condition::kLeaving); }
  Write("a");
  Run(replication::kSlowAfter + Duration(500));
  CHECK(!InSync(2));
  CHECK(Committed() == Writes{"a"});
  for (int count = 0; count < 20; ++count) Write("b");
  Run(kTick);
  cut_off = stuck_disks = {};
  Restart(2);
  Run();
  CheckHealed(*this, Committed());
  CHECK(Committed().size() == 21);
}

TEST_CASE_METHOD(ReplicaGroup, "a primary that is leaving or whose disk is stuck hands over") {
  SECTION("leaving") { replica(0).Worsen(Condition::kLeaving); }
  SECTION("stuck") { stuck_disks = {0}; }
  Write("a");
  Run(replication::kSlowAfter + Duration(500));
  CHECK(Serves(1));
  CHECK(!InSync(0));
  CHECK(Committed() == Writes{"a"});
}

TEST_CASE_METHOD(ReplicaGroup, "one copy of three commits nothing, and drops no other") {
  const int left = GENERATE(0, 1);
  Write("a");
  cut_off = {1 - left, 2};
  Run();
  CHECK(Committed().empty());
  CHECK(config().copies.size() == 3);
  CHECK(leader() == 0);
}

TEST_CASE_METHOD(ReplicaGroup, "a false alarm while the map store is down costs nothing lasting") {
  map_store_down = true;
  cut_off = {0};
  Run(Duration(2000));
  cut_off = {};
  Run(Duration(300));
  REQUIRE(Serves(0));
  Write("a");
  Run(Duration(300));
  CheckHealed(*this, {"a"});
}

TEST_CASE_METHOD(ReplicaGroup, "a copy that is back with an older disk is refilled") {
  const int older = GENERATE(0, 2);
  const bool all_restart = GENERATE(false, true);
  const size_t before = copies[older].synced;
  Write("a");
  Write("b");
  Run(Duration(200));
  copies[older].synced = before;
  for (int copy = 0; copy < kCopies; ++copy) {
    if (all_restart || copy == older) Restart(copy);
  }
  Run();
  CheckHealed(*this, {"a", "b"});
}

TEST_CASE_METHOD(ReplicaGroup, "restarted copies wait for the last one, which may alone be whole") {
  const int away = GENERATE(0, 2);
  const size_t before = copies[1].synced;
  Write("a");
  Run(kTick);
  cut_off = {away};
  for (const int copy : {1, 2 - away}) {
    copies[copy].synced = before;
    Restart(copy);
  }
  Run(2 * replication::kHungAfter);
  CHECK((!Serves(1) && !Serves(2 - away)));
  cut_off = {};
  Restart(away);
  Run();
  CheckHealed(*this, {"a"});
}

TEST_CASE("replay skips entries that follow one which the store has replaced") {
  struct Nothing final : LogActions {
    void Log(const Entry&) override {}
    void Apply(const Entry&) override {}
    void Committed(LogIndex) override {}
  } actions;
  CopyLog log({Epoch{5}, 100}, actions);
  CHECK(log.Replay({{Epoch{7}, 101}, Epoch{7}}).ok());
  CHECK(log.Replay({{Epoch{7}, 102}, Epoch{7}}).ok());
  CHECK(log.Replay({{Epoch{8}, 101}, Epoch{5}}).ok());
  CHECK(log.tail().last() == LogPosition{Epoch{8}, 101});
  CHECK(absl::IsDataLoss(log.Replay({{Epoch{8}, 103}, Epoch{8}})));
}

void RandomStep(ReplicaGroup& group, std::mt19937& random, int step) {
  const int copy = random() % ReplicaGroup::kCopies;
  const unsigned choice = random() % 400;
  if (choice < 260 && !group.mail.empty()) {
    const size_t at = choice < 25 ? random() % group.mail.size() : 0;
    if (random() % 20 != 0) group.Deliver(group.mail[at]);
    if (random() % 20 != 0) group.mail.erase(group.mail.begin() + at);
  } else if (choice < 315) {
    group.Sync(copy, 1 + random() % 3);
  } else if (choice < 345) {
    const Primary* primary = group.replica(copy).primary();
    if (primary != nullptr && primary->serving()) group.WriteAt(copy, std::to_string(step));
  } else if (choice < 365) {
    group.Tick(Duration(random() % 250));
  } else if (choice < 372) {
    group.ReadMap(copy);
  } else if (choice < 390) {
    group.Decide(copy, /*may_land=*/random() % 8 != 0);
  } else if (choice < 392) {
    group.replica(group.leader()).PeerLost(ReplicaGroup::Node(copy));
  } else if (choice < 399) {
    group.cut_off = random() % 3 == 0 ? std::set{copy} : std::set<int>();
    group.suspected = {static_cast<int>(random() % 4)};
  } else {
    group.Restart(copy);
  }
}

TEST_CASE("with messages lost, repeated and reordered, no commit changes and the shard heals") {
  const int seed = GENERATE(range(1, 61));
  CAPTURE(seed);
  std::mt19937 random(seed);
  ReplicaGroup group;
  for (int step = 0; step < 4000; ++step) RandomStep(group, random, step);
  group.cut_off = group.suspected = {};
  group.Run();
  REQUIRE(group.Serves(0));
  group.Write("last");
  group.Run(Duration(300));
  REQUIRE(group.Committed().back() == "last");
  CheckHealed(group, group.Committed());
}

}  // namespace
}  // namespace ridge
