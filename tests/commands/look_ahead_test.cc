#include "node/commands/look_ahead.h"

#include <catch2/catch.hpp>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "node/types/tree.h"
#include "tests/support/backed_keyspace.h"

namespace ridge {
namespace {

TEST_CASE("a scout's way misleads no search, however stale it is") {
  std::mt19937_64 random(GENERATE(1, 2));
  // Few letters, zeros among them, and lengths on both sides of each size that the search knows.
  const auto any_member = [&] {
    std::string member(random() % 4 == 0 ? random() % 80 : 0, 'a');
    for (size_t left = random() % 12; left > 0; --left) member += "\0a\xff"[random() % 3];
    return member;
  };
  BackedKeyspace keys;
  std::set<std::string> model;
  LookAhead look_ahead;
  const Seeks seeks{.member_at = 2};
  for (int round = 0; round < 100; ++round) {
    std::vector<std::pair<std::string, std::span<const TreeWay>>> window(kPrefetchWindow);
    for (auto& [member, ways] : window) {
      member = any_member();
      const std::array<std::string_view, 3> args{"sadd", "k", member};
      ways = look_ahead.Add(seeks, args, keys.keyspace().TableFor(0), HashedKey("k"), SlotOf("k"));
    }
    look_ahead.Run();
    for (const auto& [member, ways] : window) {
      keys.Run(1, [&](Attempt& attempt) {
        attempt.set_ways(ways);
        Tree set(attempt.Open("k"), ValueType::kSet);
        const uint64_t rank = std::distance(model.begin(), model.lower_bound(member));
        REQUIRE(set.RankOf(member) == rank);
        if (!ways.empty()) CHECK(attempt.WayTo(member) == ways.data());
        REQUIRE(set.Put(member) == model.insert(member).second);
      });
    }
  }
  keys.Run(1, [](Attempt& attempt) {
    CHECK_FALSE(Tree(attempt.Open("k"), ValueType::kSet).is_one_page());
  });
}

}  // namespace
}  // namespace ridge
