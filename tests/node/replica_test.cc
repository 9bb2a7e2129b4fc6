#include <random>

#include "tests/node/replica_group.h"

namespace ridge {
namespace {

using Writes = ReplicaGroup::Writes;

void CheckAllHold(const ReplicaGroup& group, const Writes& writes) {
  CHECK(group.Committed() == writes);
  for (int copy = 0; copy < ReplicaGroup::kCopies; ++copy) CHECK(group.Executed(copy) == writes);
}

TEST_CASE("a write commits only once every copy has synced it") {
  const int slow = GENERATE(0, 1, 2);
  ReplicaGroup group;
  group.Write("a");
  group.DeliverAll();
  group.Sync((slow + 1) % 3);
  group.Sync((slow + 2) % 3);
  group.DeliverAll();
  CHECK(group.Committed().empty());
  CHECK(group.Executed(1).empty());
  group.Sync(slow);
  group.DeliverAll();
  CHECK(group.Committed() == Writes{"a"});
}

TEST_CASE("a primary that restarts behind a backup fetches its tail before it serves") {
  ReplicaGroup group;
  group.Write("a");
  group.DeliverAll(/*unreachable=*/2);
  group.Sync(1);
  group.Crash(0);
  CHECK(group.Executed(0).empty());

  group.DeliverAll(/*unreachable=*/2);
  CHECK(!group.primary().serving());
  CHECK(group.primary().obstacle().value().node == ReplicaGroup::Node(2));
  group.Settle();
  CHECK(group.primary().serving());
  CheckAllHold(group, {"a"});
}

TEST_CASE("a divergent tail is cut at the last epoch that both logs share") {
  ReplicaGroup group;
  group.Write("shared");
  group.Settle();
  group.Write("orphan 1");
  group.Write("orphan 2");
  group.DeliverAll(/*unreachable=*/2);
  // A new epoch starts while no copy shows the orphans.
  const std::vector<std::string> with_orphans = group.copies[1].log;
  group.Crash(1);
  group.Crash(0);
  group.DeliverAll();
  group.Sync(0);

  // Copy 1 then comes back with a longer log of the older epoch.
  group.copies[1].log = with_orphans;
  group.copies[1].synced = with_orphans.size();
  group.Crash(1);
  REQUIRE(group.copies[1].replica->tail().last() == LogPosition{Epoch{1}, 4});
  group.Settle();
  group.Write("new");
  group.Settle();
  CheckAllHold(group, {"shared", "new"});
  // Replaying its log makes the same cut.
  group.Crash(1);
  group.primary().PeerLost(ReplicaGroup::Node(1));
  group.Settle();
  CheckAllHold(group, {"shared", "new"});
}

TEST_CASE("messages of an older epoch are refused") {
  ReplicaGroup group;
  group.Write("late");
  const auto delayed = std::exchange(group.mail, {});
  group.Crash(0, /*successor=*/1);
  group.ReadMap(2);
  const size_t logged = group.copies[2].log.size();
  for (const auto& letter : delayed) group.Deliver(letter);
  CHECK(group.copies[2].log.size() == logged);
  group.Settle();
  CheckAllHold(group, {});
}

TEST_CASE("a copy that has lost committed entries blocks the shard, and is named") {
  const int damaged = GENERATE(0, 2);
  ReplicaGroup group;
  const size_t before = group.copies[damaged].synced;
  group.Write("a");
  group.Settle();
  group.copies[damaged].synced = before;
  group.Crash(damaged);
  if (group.primary().serving()) group.Write("b");
  group.Settle();
  CHECK(group.Committed() == Writes{"a"});
  const Obstacle obstacle = group.primary().obstacle().value();
  CHECK(obstacle.kind == Obstacle::Kind::kLostEntries);
  CHECK(obstacle.node == ReplicaGroup::Node(damaged));
}

TEST_CASE("a backup that restarts with every entry acknowledges them again") {
  ReplicaGroup group;
  group.Write("a");
  group.DeliverAll();
  group.Sync(1);
  group.mail.clear();
  group.Crash(1);
  const size_t logged = group.copies[1].log.size();
  group.Settle();
  CheckAllHold(group, {"a"});
  CHECK(group.copies[1].log.size() == logged);
}

void RandomStep(ReplicaGroup& group, std::mt19937& random, int step) {
  const int copy = random() % ReplicaGroup::kCopies;
  const unsigned choice = random() % 200;
  if (choice < 120 && !group.mail.empty()) {
    const size_t at = choice < 25 ? random() % group.mail.size() : 0;
    if (random() % 12 != 0) group.Deliver(group.mail[at]);
    if (random() % 12 != 0) group.mail.erase(group.mail.begin() + at);
  } else if (choice < 160) {
    group.Sync(copy, 1 + random() % 3);
  } else if (choice < 175) {
    if (group.primary().serving()) group.Write(std::to_string(step));
  } else if (choice < 190) {
    group.Tick(Duration(random() % 400));
  } else if (choice < 192) {
    group.ReadMap(copy);
  } else if (choice < 194) {
    group.copies[copy].stored = group.copies[copy].replica->tail().committed();
  } else if (choice < 196) {
    group.copies[group.leader()].replica->PeerLost(ReplicaGroup::Node(copy));
  } else if (choice < 199) {
    group.Crash(copy, random() % ReplicaGroup::kCopies);
  } else {
    group.Lead(group.leader());
  }
}

TEST_CASE("under random faults nothing committed changes or vanishes, and the shard heals") {
  const int seed = GENERATE(range(1, 151));
  CAPTURE(seed);
  std::mt19937 random(seed);
  ReplicaGroup group;
  for (int step = 0; step < 1500; ++step) RandomStep(group, random, step);
  group.Settle();
  REQUIRE(group.primary().serving());
  group.Write("last");
  group.Settle();
  REQUIRE_THAT(group.Committed(), Catch::VectorContains(std::string("last")));
  CheckAllHold(group, group.Committed());
}

TEST_CASE("a restarted primary gets its tail over a link that takes seconds") {
  ReplicaGroup group;
  group.Write("a");
  group.DeliverAll(/*unreachable=*/2);
  group.Sync(1);
  group.Crash(0);
  for (int hop = 0; hop < 20 && !group.primary().serving(); ++hop) {
    const auto on_the_way = std::exchange(group.mail, {});
    group.Tick(2 * Primary::kStallAfter);
    for (const ReplicaGroup::Letter& letter : on_the_way) group.Deliver(letter);
    for (int copy = 0; copy < ReplicaGroup::kCopies; ++copy) group.Sync(copy);
  }
  CHECK(group.primary().serving());
  CHECK(group.Committed() == ReplicaGroup::Writes{"a"});
}

}  // namespace
}  // namespace ridge
