#include <catch2/catch.hpp>
#include <functional>

#include "node/types/hash_fields.h"
#include "node/types/sorted_set.h"
#include "node/types/stream_group.h"
#include "tests/support/sim_rows.h"
#include "tests/support/test_store.h"

namespace ridge {
namespace {

// Makes a sound collection "k" with commands, and damages it through its tree, which stays sound.
struct IndexedCollection {
  void Run(const std::string& line) {
    REQUIRE_THAT(commands.Run(line).resp, !Catch::StartsWith("-"));
  }
  std::string Found() {
    commands.keys().Settle();
    return FindingsAboutRows(commands.keys().store());
  }
  void Finds(const std::string& fault, const std::function<void(Tree&)>& damage) {
    REQUIRE_THAT(Found(), Catch::Equals(""));
    commands.keys().Run(test_store::TestStore::kStartTime, [&](Attempt& attempt) {
      const KeyRef key = attempt.Open("k");
      if (attempt.doomed()) return;
      Tree tree(key, key.value().type);
      damage(tree);
    });
    CHECK_THAT(Found(), Catch::Contains("key \"k\" in database 0 " + fault));
  }

  test_store::TestStore commands;
  const std::string long_name = std::string(kPageBytes + 9, 'n');
};

TEST_CASE_METHOD(IndexedCollection, "a check accepts names that are long in one index alone") {
  Run("XADD stream 1 field value");
  Run("XGROUP CREATE stream group 0");
  for (const size_t limit : {Tree::kShortKeyBytes, Tree::kShortValueBytes, size_t{kPageBytes}}) {
    for (size_t size = limit - 10; size <= limit + 1; ++size) {
      std::string name;
      while (name.size() < size) name += static_cast<char>('a' + name.size() % 23);
      Run("ZADD sorted 1 " + name);
      Run("HSETEX hash PX 5000 FIELDS 1 " + name + " value");
      Run("XCLAIM stream group " + name + " 0 1 FORCE");
    }
  }
  CHECK_THAT(Found(), Catch::Equals(""));
}

TEST_CASE_METHOD(IndexedCollection, "a check compares a sorted set's two indexes") {
  Run("ZADD k 1 a 2 b 0 zero -inf \"\" inf top 3 " + long_name + "1");
  Run("ZADD k -0 minus");
  for (int number = 0; number < 200; ++number) Run(fmt::format("ZINCRBY k -1.5 m{}", number % 150));
  const auto move = [](Tree& tree, std::string_view from, std::string_view to) {
    tree.Erase(from);
    tree.Put(to);
  };
  const int damage = GENERATE(range(0, 6));
  CAPTURE(damage);
  Finds("has indexes by member and by score that disagree", [&](Tree& tree) {
    if (damage == 0) tree.Erase(SortedSet::NameKey("a"));
    if (damage == 1) tree.Erase(SortedSet::ScoreKey(1, "a"));
    if (damage == 2) tree.Put(SortedSet::ScoreKey(0, "zero"), SortedSet::ScoreValue(-0.0));
    if (damage == 3) tree.Put(SortedSet::NameKey("a"), "short");
    if (damage == 4) {
      move(tree, SortedSet::ScoreKey(1, "a"), SortedSet::ScoreKey(2, "a"));
      move(tree, SortedSet::ScoreKey(2, "b"), SortedSet::ScoreKey(1, "b"));
    }
    if (damage == 5) {
      move(tree, SortedSet::ScoreKey(3, long_name + "1"), SortedSet::ScoreKey(3, long_name + "2"));
    }
  });
}

TEST_CASE_METHOD(IndexedCollection, "a check compares a hash's two indexes of deadlines") {
  const UnixMs deadline = test_store::TestStore::kStartTime + 5000;
  Run(fmt::format("HSETEX k PXAT {} FIELDS 1 {}1 value", deadline, long_name));
  const bool renames = GENERATE(false, true);
  Finds("is at odds with its fields' deadlines", [&](Tree& tree) {
    tree.Erase(ComposedKey(HashFields::kDeadlineOfField, long_name + "1"));
    tree.Put(ComposedKey(HashFields::kDeadlineOfField, long_name + (renames ? "2" : "1")),
             BytesOf(deadline + (renames ? 0 : 1)));
  });
}

TEST_CASE_METHOD(IndexedCollection, "a check compares a stream's state, entries and groups") {
  for (int id = 1; id <= 9; ++id) Run(fmt::format("XADD k {} field {}", id, std::string(600, 'v')));
  for (const char* line :
       {"XGROUP CREATE k group 0", "XREADGROUP GROUP group ann COUNT 4 STREAMS k >",
        "XREADGROUP GROUP group bob COUNT 2 STREAMS k >", "XCLAIM k group bob 0 2",
        "XREADGROUP GROUP group gone COUNT 1 STREAMS k >", "XGROUP DELCONSUMER k group gone",
        "XGROUP CREATE k brief 0", "XREADGROUP GROUP brief ann STREAMS k >",
        "XGROUP DESTROY k brief", "XACK k group 3", "XDEL k 4 9", "XTRIM k MINID 2"}) {
    Run(line);
  }
  constexpr uint64_t kGroup = 1, kAnn = 2, kBob = 3, kZero = 0, kFirst = 1;
  const auto entry = [&](uint64_t ms) { return ComposedKey(StreamTree::kEntries, ms, kZero); };

  SECTION("a lost entry") {
    Finds("has 5 stream entries, but counts 6", [&](Tree& tree) { tree.Erase(entry(5)); });
  }
  SECTION("an entry from the future") {
    Finds("has an entry above its last ID", [&](Tree& tree) {
      tree.Erase(entry(5));
      tree.Put(entry(10));
    });
  }
  SECTION("a key of no index") {
    Finds("has an entry that is in none", [](Tree& tree) { tree.Put("z"); });
  }
  SECTION("a number that would be given out again") {
    Finds("has a group or consumer that it has not numbered", [&](Tree& tree) {
      StreamTree::State state = StreamTree(tree.key()).state();
      state.last_number = kAnn;
      tree.SetMeta(BytesOf(state));
    });
  }
  SECTION("a consumer with two names") {
    Finds("has indexes of consumers that disagree",
          [&](Tree& tree) { tree.Put(ComposedKey(StreamTree::kNames, kGroup, kAnn), "anne"); });
  }
  SECTION("a pending entry with no owner, or another") {
    const bool moves = GENERATE(false, true);
    Finds("has indexes of pending entries that disagree", [&](Tree& tree) {
      tree.Erase(ComposedKey(StreamTree::kOwned, kGroup, kAnn, kFirst, kZero));
      if (moves) tree.Put(ComposedKey(StreamTree::kOwned, kGroup, kBob, kFirst, kZero));
    });
  }
  SECTION("a lost group") {
    Finds("has a consumer with no group",
          [](Tree& tree) { tree.Erase(ComposedKey(StreamTree::kGroups, "group")); });
  }
  SECTION("a lost consumer") {
    Finds("has a consumer with no group, or a pending entry with no consumer", [&](Tree& tree) {
      tree.Erase(ComposedKey(StreamTree::kConsumers, kGroup, "ann"));
      tree.Erase(ComposedKey(StreamTree::kNames, kGroup, kAnn));
    });
  }
}

}  // namespace
}  // namespace ridge
