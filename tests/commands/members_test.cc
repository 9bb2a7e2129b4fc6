// Scans and random picks, which hashes, sets and sorted sets share.

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <string>

#include "tests/commands/collections.h"

namespace ridge::test_store::collection_test {
namespace {

struct Family {
  std::string add, erase, scan, pick;
  size_t words_per_member;  // In the reply to a scan.
};

Family EachFamily() {
  return GENERATE(Family{"HSET", "HDEL", "HSCAN", "HRANDFIELD", 2},
                  Family{"SADD", "SREM", "SSCAN", "SRANDMEMBER", 1},
                  Family{"ZADD", "ZREM", "ZSCAN", "ZRANDMEMBER", 2});
}

TEST_CASE("a scan meets every member that stays, while others come and go") {
  constexpr int kMembers = 300, kChangedPerStep = 45;
  const Family family = EachFamily();
  CAPTURE(family.scan);
  std::mt19937 random(GENERATE(1, 2));
  TestStore store;
  store.keys().load_bytes = INT64_MAX;
  AddMembers(store, family.add, "k", kMembers);
  Names awaited = MembersBelow(kMembers);
  std::string cursor = "0";
  int steps = 0;
  do {
    REQUIRE(++steps < 200);
    const Strings page = StringsIn(store.RunWords({family.scan, "k", cursor, "COUNT", "5"}));
    cursor = page.front();
    for (size_t at = 1; at < page.size(); at += family.words_per_member) awaited.erase(page[at]);

    // Enough neighbours to split and merge pages. Every tenth member always stays.
    const int first = static_cast<int>(random() % kMembers);
    Strings erase = {family.erase, "k"};
    for (int number = first; number < first + kChangedPerStep; ++number) {
      if (number % 10 != 0) awaited.erase(erase.emplace_back(Member(number)));
    }
    store.RunWords(erase);
    const int other = static_cast<int>(random() % kMembers);
    AddMembers(store, family.add, "k", other + kChangedPerStep, other);
  } while (cursor != "0");
  CHECK(steps > 5);
  CHECK(awaited.empty());
}

TEST_CASE("a scan of a hash leaves out the deadlines of its fields") {
  TestStore store;
  AddMembers(store, "HSET", "k", 60);
  store.RunWords({"HEXPIRE", "k", "100", "FIELDS", "2", Member(0), Member(59)});
  Names met;
  std::string cursor = "0";
  do {
    const Strings page = StringsIn(store.RunWords({"HSCAN", "k", cursor, "NOVALUES"}));
    cursor = page.front();
    met.insert(page.begin() + 1, page.end());
  } while (cursor != "0");
  CHECK(met == MembersBelow(60));
}

TEST_CASE("random picks reach every member, also when they are cold") {
  constexpr int kMembers = 60;
  const Family family = EachFamily();
  CAPTURE(family.pick);
  TestStore store;
  AddMembers(store, family.add, "k", kMembers);
  const Names all = MembersBelow(kMembers);
  const auto pick = [&](const std::string& count) {
    EvictAll(store);
    return store.RunWords({family.pick, "k", count});
  };
  const Answer repeated = pick("-1000");
  CHECK(StringsIn(repeated).size() == 1000);
  CHECK(NamesIn(repeated) == all);
  CHECK(NamesIn(pick("9223372036854775807")) == all);

  Names met;
  for (int round = 0; round < 10; ++round) {
    Names different = NamesIn(pick("40"));
    REQUIRE(different.size() == 40);
    met.merge(different);
  }
  CHECK(met == all);
  EvictAll(store);
  CHECK(all.contains(StringsIn(store.RunWords({family.pick, "k"})).at(0)));
}

TEST_CASE("SPOP gives out each member of a cold set once") {
  TestStore store;
  AddMembers(store, "SADD", "k", 100);
  Strings popped;
  for (const char* line : {"SPOP k", "SPOP k 30", "SPOP k", "SPOP k 67", "SPOP k"}) {
    EvictAll(store);
    for (const std::string& member : StringsIn(store.Run(line))) popped.push_back(member);
  }
  CHECK(popped.size() == 100);
  CHECK_FALSE(std::ranges::is_sorted(popped));
  CHECK(Names(popped.begin(), popped.end()) == MembersBelow(100));
  CHECK(store.Run("EXISTS k") == 0);
}

TEST_CASE("a huge number of picks with repeats is refused") {
  const Family family = EachFamily();
  TestStore store;
  AddMembers(store, family.add, "k", 1);
  for (const char* count : {"-1048577", "-9223372036854775807"}) {
    CHECK(store.RunWords({family.pick, "k", count}) ==
          Error("ERR at most 1048576 elements can be picked with repeats"));
  }
}

}  // namespace
}  // namespace ridge::test_store::collection_test
