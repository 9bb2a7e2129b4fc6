// What memory cannot hold is refused, and changes nothing.

#include <catch2/catch.hpp>
#include <string>

#include "protocol/errors.h"
#include "tests/commands/collections.h"

namespace ridge::test_store::collection_test {
namespace {

constexpr size_t kMessageLimit = 20'000;

// Runs each line on a collection `k` of twice the limit, beside a string `target`.
void CheckRefused(const std::string& add, std::string_view what, const Strings& lines) {
  TestStore store;
  store.keys().load_bytes = INT64_MAX;
  AddMembers(store, add, "k", 2 * kMessageLimit / Member(0).size());
  store.Run("SET target old");
  const Strings before = Whole(store, "k");
  store.LimitMessages(kMessageLimit);
  for (const std::string& line : lines) {
    CAPTURE(add, line);
    CHECK(store.Run(line) == Error(TooLargeForMemory(what, kMessageLimit)));
    CHECK_FALSE(store.wrote());
  }
  store.LimitMessages(SIZE_MAX);
  CHECK((Whole(store, "k") == before));
  CHECK(store.Run("GET target") == "old");
}

TEST_CASE("a reply about a collection may be too large") {
  CheckRefused("HSET", "reply", {"HGETALL k", "HSCAN k 0 COUNT 999", "HRANDFIELD k -1000000"});
  CheckRefused("RPUSH", "reply", {"LRANGE k 0 -1", "LPOP k 300", "LMPOP 1 k RIGHT COUNT 999"});
  CheckRefused("SADD", "reply", {"SMEMBERS k", "SPOP k 300", "SPOP k 999", "SRANDMEMBER k 300"});
  CheckRefused("ZADD", "reply", {"ZRANGE k 0 -1", "ZPOPMIN k 300", "ZMPOP 1 k MAX COUNT 999"});
}

TEST_CASE("a result that a command gathers may be too large") {
  CheckRefused("RPUSH", "result", {"SORT k ALPHA LIMIT 0 1", "SORT k ALPHA STORE target"});
  CheckRefused("SADD", "result",
               {"SUNION k none", "SINTERSTORE target k k", "SDIFFSTORE k k none"});
  CheckRefused("ZADD", "result", {"ZUNIONSTORE target 1 k", "ZRANGESTORE target k 0 -1"});
}

TEST_CASE("the change that a short command makes may be too large") {
  constexpr std::string_view kChange = "change that the command makes";
  CheckRefused(GENERATE("HSET", "RPUSH", "SADD", "ZADD"), kChange,
               {"COPY k target REPLACE", "RENAME k target", "MOVE k 1"});
}

TEST_CASE("deleting much of a sorted set may be too large a change") {
  CheckRefused("ZADD", "change that the command makes", {"ZREMRANGEBYRANK k 1 -1"});
}

TEST_CASE(
    "a collection beyond the limit can still be counted, renamed within its tag and deleted") {
  TestStore store;
  store.keys().load_bytes = INT64_MAX;
  AddMembers(store, "ZADD", "k", 400);
  store.LimitMessages(kMessageLimit);
  CHECK(store.Run("ZINTERCARD 2 k k") == 400);
  CHECK(store.Run("RENAME k {k}2") == kOk);
  CHECK(store.Run("ZREMRANGEBYRANK {k}2 0 -1") == 400);
}

TEST_CASE("fields whose values are too large to send are not deleted") {
  TestStore store;
  store.RunWords({"HSET", "h", "a", "1", "b", std::string(2 * kMessageLimit, 'v')});
  store.LimitMessages(kMessageLimit);
  CHECK(store.Run(GENERATE("HGETDEL h FIELDS 2 a b", "HGETEX h PXAT 1 FIELDS 2 b a")) ==
        Error(TooLargeForMemory("reply", kMessageLimit)));
  CHECK(store.Run("HLEN h") == 2);
}

}  // namespace
}  // namespace ridge::test_store::collection_test
