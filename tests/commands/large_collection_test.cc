// What a small command costs on a collection of hundreds of pages.

#include <catch2/catch.hpp>
#include <string>
#include <vector>

#include "tests/commands/collections.h"

namespace ridge::test_store::collection_test {
namespace {

constexpr int kLargeSize = 4000;

struct Cost {
  std::string line;
  Answer answer;
  size_t most_loads;  // The key's own record is one, and a way down the tree two more.
};

// Runs each line with nothing cached.
void CheckColdCosts(const std::string& add, const std::vector<Cost>& costs) {
  TestStore store;
  AddMembers(store, add, "k", kLargeSize);
  for (const auto& [line, answer, most_loads] : costs) {
    CAPTURE(line);
    EvictAll(store);
    const size_t before = store.keys().loaded();
    CHECK(store.Run(line) == answer);
    CHECK(store.keys().loaded() - before <= most_loads);
  }
}

TEST_CASE("a cold hash or set loads only the way to one member") {
  CheckColdCosts("HSET", {{"HLEN k", kLargeSize, 1},
                          {"HGET k " + Member(1234), "1234", 3},
                          {"HINCRBY k " + Member(1234) + " 1", 1235, 3},
                          {"HSET k new 1", 1, 3},
                          {"DEL k", 1, 1}});
  CheckColdCosts("SADD", {{"SISMEMBER k " + Member(1234), 1, 3},
                          {"SADD k new", 1, 3},
                          {"RENAME k {k}2", kOk, 2},
                          {"DEL {k}2", 1, 1}});
}

TEST_CASE("a cold list loads only the ends of what is read or trimmed") {
  CheckColdCosts("RPUSH", {{"LINDEX k 1234", Member(1234), 3},
                           {"LRANGE k -2 -1", Array({Member(3998), Member(3999)}), 4},
                           {"LPUSH k new", kLargeSize + 1, 3},
                           {"RPOP k", Member(3999), 4},
                           {"LTRIM k 1000 2999", kOk, 20},
                           {"LINDEX k 0", Member(999), 3},
                           {"DEL k", 1, 1}});
}

TEST_CASE("a cold sorted set loads one way down each of its orders") {
  CheckColdCosts("ZADD", {{"ZSCORE k " + Member(1234), "1234", 3},
                          {"ZRANK k " + Member(1234), 1234, 5},
                          {"ZCOUNT k 100 (3100", 3000, 5},
                          {"ZREVRANGE k 0 0", Array({Member(3999)}), 3},
                          {"ZADD k 77.5 new", 1, 5},
                          {"DEL k", 1, 1}});
}

TEST_CASE("a small write to a large collection logs far less than a page") {
  const auto [add, lines] = GENERATE(table<std::string, Strings>({
      {"HSET", {"HINCRBY k " + Member(250) + " 1", "HSET k new 1", "HDEL k new"}},
      {"RPUSH", {"LSET k 250 new", "RPUSH k new", "LPOP k"}},
      {"SADD", {"SADD k new", "SREM k new"}},
      {"ZADD", {"ZADD k 9999 new", "ZINCRBY k 1 new", "ZREM k new"}},
  }));
  TestStore store;
  AddMembers(store, add, "k", 500);
  for (const std::string& line : lines) {
    CAPTURE(line);
    store.Run(line);
    CHECK(store.wrote());
    CHECK(store.logged_bytes() < 300);
  }
}

}  // namespace
}  // namespace ridge::test_store::collection_test
