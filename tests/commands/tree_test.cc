#include "node/types/tree.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <set>
#include <string>

#include "node/types/tree_cursor.h"
#include "tests/commands/tree_rig.h"

namespace ridge::tree_test {
namespace {

// In the order of their numbers. With a long prefix, a few hundred make a deep tree.
std::string NumberedKey(size_t number, size_t prefix_bytes = 200) {
  return std::string(prefix_bytes, 'p') + std::to_string(1'000'000 + number);
}

void Fill(TreeRig& rig, size_t size, size_t value_bytes = 0) {
  rig.Run([&](Tree& tree) {
    for (size_t at = 0; at < size; ++at) tree.Put(NumberedKey(at), std::string(value_bytes, 'v'));
  });
}

TEST_CASE("a tree that grows at one end leaves full pages") {
  constexpr size_t kSize = 1200, kPerLeaf = 4;
  const bool at_front = GENERATE(false, true), keyed = GENERATE(false, true);
  TreeRig rig;
  rig.Run([&](Tree& tree) {
    for (size_t at = 0; at < kSize; ++at) {
      const std::string value(480, 'v');
      keyed ? void(tree.Put(NumberedKey(at_front ? kSize - at : at, 0), value))
            : TreeCursor(tree, at_front ? 0 : at).Insert("", value);
    }
  });
  const StoredTree stored = rig.Audit();
  CHECK(stored.contents.size() == kSize);
  CHECK(stored.leaves == kSize / kPerLeaf);
  CHECK(stored.depth == 3);
}

TEST_CASE("a tree that loses most of its entries gives up most of its pages") {
  TreeRig rig;
  Fill(rig, 900);
  rig.Run([](Tree& tree) {
    for (size_t at = 0; at < 900; ++at) {
      if (at % 30 != 0) tree.Erase(NumberedKey(at));
    }
  });
  const StoredTree stored = rig.Audit();
  CHECK(stored.contents.size() == 30);
  CHECK(stored.leaves <= 15);
}

TEST_CASE("no page outlives its tree") {
  TreeRig rig;
  const auto [size, value_bytes] =
      GENERATE(table<size_t, size_t>({{1, 0}, {1, 40'000}, {30, 0}, {300, 1100}}));
  Fill(rig, size, value_bytes);
  if (GENERATE(false, true)) rig.Cut();
  SECTION("deleted") {
    rig.Run([](Tree& tree) { tree.key().Delete(); });
  }
  SECTION("erased") {
    rig.Run([](Tree& tree) { tree.Erase(Ranks{0, UINT64_MAX}); });
  }
  CHECK(rig.Cut().empty());
}

TEST_CASE("a tree that is deleted and written again has only its new pages") {
  TreeRig rig;
  Fill(rig, GENERATE(30, 900));
  rig.Cut();
  rig.Run([](Tree& tree) {
    tree.key().Delete();
    for (size_t at = 0; at < 20; ++at) tree.Put(NumberedKey(at), "new");
  });
  CHECK(rig.Audit().contents.size() == 20);
}

TEST_CASE("a stream's tree outlives its entries") {
  TreeRig rig(ValueType::kStream);
  rig.Run([](Tree& tree) { tree.SetMeta("last id"); });
  Fill(rig, GENERATE(1, 300), GENERATE(0, 1100));
  rig.Cut();
  rig.Run([](Tree& tree) { tree.Erase(Ranks{0, UINT64_MAX}); });
  CHECK(rig.Cut().size() == 1);
  CHECK(rig.Audit().meta == "last id");
  Fill(rig, 30);
  CHECK(rig.Audit().contents.size() == 30);
}

TEST_CASE("a copy of a tree replaces its target, and shares no page with its source") {
  const std::string other = "{t}copy";
  TreeRig rig;
  Fill(rig, GENERATE(1, 200), GENERATE(0, 1100));
  rig.Run([](Tree& tree) { tree.SetMeta("meta"); });
  rig.Run([](Tree& tree) { tree.Put("old", std::string(5000, 'o')); }, other);
  const StoredTree source = rig.Audit();
  rig.Run([&](Tree& tree) {
    KeyRef target = tree.key().attempt().Open(other);
    tree.CopyTo(target);
  });
  CHECK((rig.Audit().contents == source.contents));
  rig.Run([](Tree& tree) { tree.key().Delete(); });
  const StoredTree copy = rig.Audit(other);
  CHECK((copy.contents == source.contents));
  CHECK(copy.meta == "meta");
}

TEST_CASE("a change to a tree that passes the limit on effects is too large") {
  TreeRig rig;
  Fill(rig, 100);
  const Rows before = rig.Cut();
  rig.Run([](Tree& tree) {
    Attempt& attempt = tree.key().attempt();
    attempt.set_max_effect_bytes(10'000);
    for (size_t at = 100; at < 200; ++at) tree.Put(NumberedKey(at));
    if (attempt.too_large()) attempt.Undo();
  });
  CHECK((rig.Cut() == before));
}

TEST_CASE("an operation on a cold tree loads a few ways down") {
  constexpr size_t kSize = 2000;
  TreeRig rig;
  Fill(rig, kSize);
  const size_t depth = rig.Audit().depth;
  REQUIRE(depth == 3);
  const auto loads = [&](TreeRig::Use use) { return rig.LoadsWhenCold(use); };
  CHECK(loads([](Tree& tree) { tree.Find(NumberedKey(700)); }) == depth);
  CHECK(loads([](Tree& tree) { tree.RankOf(NumberedKey(700)); }) == depth);
  CHECK(loads([](Tree& tree) { tree.EstimateBytes(); }) == depth);
  CHECK(loads([](Tree& tree) { tree.Put(NumberedKey(700) + "+"); }) == depth);
  CHECK(loads([](Tree& tree) { tree.Erase(NumberedKey(900)); }) == depth);
  CHECK(loads([](Tree& tree) { ContentsOf(tree, {1000, 1002}); }) <= 2 * depth);
  // The pages just above the leaves name those that go.
  const size_t above_leaves = kSize / 9 / 17 + 1;
  CHECK(loads([](Tree& tree) { tree.Erase({103, kSize - 103}); }) <= 2 * depth + above_leaves);
  CHECK(rig.Audit().contents.size() == 206);
  CHECK(loads([](Tree& tree) { tree.key().Delete(); }) == 1);
}

TEST_CASE("a walk through a cold tree loads many pages at a time, unless it soon stops") {
  TreeRig rig;
  Fill(rig, 2000);
  const Order order = GENERATE(Order::kRising, Order::kFalling);
  CHECK(rig.LoadsWhenCold([&](Tree& tree) {
    tree.ForEach({0, 2000}, order, [](const TreeItem&) { return false; });
  }) < 40);
  size_t attempts = 0, met = 0;
  rig.LoadsWhenCold([&](Tree& tree) {
    ++attempts;
    met = ContentsOf(tree, {0, 2000}, order).size();
  });
  CHECK(met == 2000);
  CHECK(attempts < 12);
}

// Takes one step, and returns the next cursor.
uint64_t ScanInto(std::set<std::string>& met, TreeRig& rig, uint64_t cursor, uint64_t count) {
  Tree::ScanStep step;
  const Contents contents = rig.Ask([&](Tree& tree) {
    step = tree.Scan(cursor, count, {0, tree.size()});
    return ContentsOf(tree, step.ranks);
  });
  REQUIRE(contents.size() == step.ranks.size());
  REQUIRE((step.next == 0 || contents.size() >= count));
  for (const auto& [key, value] : contents) met.insert(key);
  return step.next;
}

TEST_CASE("a scan of a tree that changes ends, and meets all that was there throughout") {
  constexpr size_t kSize = 400;
  std::mt19937 random(GENERATE(1, 2));
  const unsigned puts_in_four = GENERATE(0, 1, 3);
  TreeRig rig;
  Fill(rig, kSize);
  std::set<std::string> lasting, met;
  for (size_t at = 0; at < kSize; ++at) lasting.insert(NumberedKey(at));
  size_t steps = 0;
  for (uint64_t cursor = 0; (cursor = ScanInto(met, rig, cursor, random() % 12)) != 0;) {
    REQUIRE(++steps < kSize);
    for (size_t left = 12, near = random() % kSize; left > 0; --left) {
      const std::string key = NumberedKey(near + left);
      const std::string added = key + std::to_string(random() % 4);
      const bool puts = random() % 4 < puts_in_four;
      rig.Run([&](Tree& tree) { puts ? tree.Put(added) : tree.Erase(key); });
      if (!puts) lasting.erase(key);
    }
    if (random() % 16 == 0) rig.primary.Settle();
  }
  CHECK(std::ranges::includes(met, lasting));
}

TEST_CASE("a scan that erases what it meets empties the tree") {
  TreeRig rig;
  Fill(rig, 400);
  uint64_t cursor = 0;
  do {
    std::set<std::string> met;
    cursor = ScanInto(met, rig, cursor, 5);
    rig.Run([&](Tree& tree) {
      for (const std::string& key : met) tree.Erase(key);
    });
  } while (cursor != 0);
  CHECK(rig.Cut().empty());
}

TEST_CASE("any number is a cursor, and a scan stays within its ranks") {
  TreeRig rig;
  Fill(rig, 100, GENERATE(0, 1100));
  rig.Cut();
  std::mt19937_64 random(1);
  for (uint64_t page = 0; page < 130; ++page) {
    // The first generation is 1, so this one names a leaf, an inner page, a blob or nothing.
    for (const uint64_t cursor : {page << 20 | 1, random() << 20 | 1, random(), ~page}) {
      const uint64_t count = random() % 2 == 0 ? random() % 20 : UINT64_MAX;
      const Ranks ranks =
          rig.Ask([&](Tree& tree) { return tree.Scan(cursor, count, {20, 80}).ranks; });
      REQUIRE((ranks.first >= 20 && ranks.end <= 80));
    }
  }
}

}  // namespace
}  // namespace ridge::tree_test
