// The deadlines of a hash's fields, as time passes.

#include <catch2/catch.hpp>
#include <chrono>
#include <string>

#include "tests/commands/collections.h"

namespace ridge::test_store::collection_test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a field lives through its deadline and no longer") {
  TestStore store;
  store.Run("HSET h a 1 b 2");
  CHECK(store.Run(GENERATE("HEXPIRE h 5 FIELDS 2 a none", "HPEXPIRE h 5000 FIELDS 2 a none",
                           "HEXPIREAT h 1700000005 FIELDS 2 a none",
                           "HPEXPIREAT h 1700000005000 FIELDS 2 a none")) == Array({1, -2}));
  store.Advance(2s);
  CHECK(store.Run("HTTL h FIELDS 3 a b none") == Array({3, -1, -2}));
  CHECK(store.Run("HPTTL h FIELDS 1 a") == Array({3000}));
  CHECK(store.Run("HEXPIRETIME h FIELDS 1 a") == Array({1'700'000'005}));
  CHECK(store.Run("HPEXPIRETIME h FIELDS 1 a") == Array({1'700'000'005'000}));
  store.Advance(3s);
  CHECK(store.Run("HGET h a") == "1");
  CHECK_FALSE(store.wrote());
  store.Advance(1ms);
  CHECK(store.Run("HGET h a") == kNil);
  CHECK(store.wrote());
}

TEST_CASE("whichever command comes first finds an expired field missing") {
  const auto [line, answer] = GENERATE(table<std::string, Answer>({
      {"HLEN h", 1},
      {"HGETALL h", Array({"b", "2"})},
      {"HMGET h a b", Array({kNil, "2"})},
      {"HEXISTS h a", 0},
      {"HSTRLEN h a", 0},
      {"HRANDFIELD h -3", Array({"b", "b", "b"})},
      {"HSCAN h 0", Array({"0", Array({"b", "2"})})},
      {"HDEL h a", 0},
      {"HSET h a 5", 1},
      {"HSETNX h a 5", 1},
      {"HINCRBY h a 5", 5},
      {"HSETEX h FXX FIELDS 1 a 5", 0},
      {"HGETEX h PERSIST FIELDS 1 a", Array({kNil})},
      {"HGETDEL h FIELDS 1 a", Array({kNil})},
      {"HEXPIRE h 9 FIELDS 1 a", Array({-2})},
      {"HPERSIST h FIELDS 1 a", Array({-2})},
  }));
  CAPTURE(line);
  TestStore store;
  store.Run("HSET h a 1 b 2");
  store.Run("HPEXPIRE h 10 FIELDS 1 a");
  store.Advance(11ms);
  CHECK(store.Run(line) == answer);
}

TEST_CASE("a write keeps, clears or replaces a field's deadline") {
  const auto [line, left] = GENERATE(table<std::string, int>({
      {"HINCRBY h a 1", 100},
      {"HINCRBYFLOAT h a 1.5", 100},
      {"HSETNX h a 2", 100},
      {"HSETEX h KEEPTTL FIELDS 1 a 2", 100},
      {"HGETEX h FIELDS 1 a", 100},
      {"HSET h a 1", -1},
      {"HMSET h a 2", -1},
      {"HSETEX h FIELDS 1 a 2", -1},
      {"HPERSIST h FIELDS 1 a", -1},
      {"HGETEX h PERSIST FIELDS 1 a", -1},
      {"HSETEX h EX 7 FIELDS 1 a 2", 7000},
      {"HGETEX h PX 7 FIELDS 1 a", 7},
      {"HPEXPIRE h 200 NX FIELDS 1 a", 100},
      {"HPEXPIRE h 200 XX FIELDS 1 a", 200},
      {"HPEXPIRE h 200 GT FIELDS 1 a", 200},
      {"HPEXPIRE h 200 LT FIELDS 1 a", 100},
  }));
  CAPTURE(line);
  TestStore store;
  store.Run("HSETEX h PX 100 FIELDS 1 a 1");
  store.Run(line);
  CHECK(store.Run("HPTTL h FIELDS 1 a") == Array({left}));
  store.Advance(101ms);
  CHECK(store.Run("HEXISTS h a") == (left == -1 || left > 100 ? 1 : 0));
}

TEST_CASE("a field that is deleted and made again has no deadline") {
  TestStore store;
  store.Run("HSETEX h PX 100 FIELDS 2 a 1 b 2");
  store.Run(GENERATE("HDEL h a", "HGETDEL h FIELDS 1 a", "HEXPIRE h 0 FIELDS 1 a", "DEL h"));
  CHECK(store.Run("HINCRBY h a 7") == 7);
  store.Advance(1s);
  CHECK(store.Run("HGETALL h") == Array({"a", "7"}));
}

TEST_CASE("a deadline that has come deletes the field at once, and the key with its last") {
  TestStore store;
  store.Run("HSET h a 1 b 2 c 3");
  CHECK(store.Run("HEXPIREAT h 1 FIELDS 2 a a") == Array({2, -2}));
  CHECK(store.Run("HGETEX h PXAT 1 FIELDS 1 b") == Array({"2"}));
  CHECK(store.Run("HSETEX h EXAT 1 FIELDS 2 c 4 d 5") == 1);
  CHECK(store.Run("EXISTS h") == 0);
}

TEST_CASE("a hash goes with its last field, and takes its key's deadline along") {
  TestStore store;
  store.Run("HSETEX h PX 10 FIELDS 1 a 1");
  store.Run("HSETEX h PX 20 FIELDS 1 b 2");
  store.Run("EXPIRE h 100");
  store.Advance(11ms);
  CHECK(store.Run("HKEYS h") == Array({"b"}));
  store.Advance(10ms);
  CHECK(store.Run("HLEN h") == 0);
  CHECK(store.Run("EXISTS h") == 0);
  store.Run("HSET h c 3");
  CHECK(store.Run("TTL h") == -1);
}

TEST_CASE("a key's deadline and its fields' are separate") {
  TestStore store;
  store.Run("HSET h early 1 late 2 lasting 3");
  store.Run("HPEXPIRE h 100 FIELDS 1 early");
  store.Run("HPEXPIRE h 300 FIELDS 1 late");
  CHECK(store.Run("PTTL h") == -1);
  CHECK(store.Run("PERSIST h") == 0);
  CHECK(store.Run("PEXPIRE h 200 NX") == 1);
  store.Advance(101ms);
  CHECK(store.Run("PTTL h") == 99);
  CHECK(store.Run("HPTTL h FIELDS 3 early late lasting") == Array({-2, 199, -1}));

  SECTION("the key takes every field with it") {
    store.Run(GENERATE("HLEN h", "HPERSIST h FIELDS 1 late", "HDEL h late"));
    CHECK(store.Run("PTTL h") == 99);
    store.Advance(100ms);
    CHECK(store.Run("EXISTS h") == 0);
  }
  SECTION("the fields still go if the key is spared") {
    CHECK(store.Run(GENERATE("PERSIST h", "EXPIRE h 9 GT")) == 1);
    store.Advance(100ms);
    CHECK(store.Run("HLEN h") == 2);
    store.Advance(100ms);
    CHECK(store.Run("HKEYS h") == Array({"lasting"}));
  }
}

TEST_CASE("RENAME and COPY carry the deadlines of the key and of its fields") {
  TestStore store;
  const int others = GENERATE(1, 60);
  AddMembers(store, "HSET", "{a}from", others);
  store.Run("HSETEX {a}from PX 100 FIELDS 1 brief 1");
  store.Run("PEXPIRE {a}from 200");
  const std::string to = GENERATE("{a}to", "{b}to");
  store.RunWords({GENERATE("RENAME", "COPY"), "{a}from", to});
  store.Run("HPERSIST {a}from FIELDS 1 brief");
  CHECK(store.RunWords({"HPTTL", to, "FIELDS", "1", "brief"}) == Array({100}));
  store.Advance(101ms);
  CHECK(store.RunWords({"HLEN", to}) == others);
  CHECK(store.RunWords({"PTTL", to}) == 99);
}

TEST_CASE("a value that replaces a hash has none of its fields' deadlines") {
  TestStore store;
  store.Run("HSETEX h PX 100 FIELDS 1 a 1");
  store.Run("HSET other a 2");
  store.Run(GENERATE("SET h v KEEPTTL", "RENAME other h", "COPY other h REPLACE"));
  store.Advance(1s);
  CHECK(store.Run("TTL h") == -1);
  CHECK_FALSE(Whole(store, "h").empty());
}

TEST_CASE("thousands of fields may expire at once") {
  constexpr int kFields = 2500;
  TestStore store;
  store.keys().load_bytes = INT64_MAX;
  Strings words = {"HSETEX", "h", "PX", "100", "FIELDS", std::to_string(kFields)};
  for (int number = 0; number < kFields; ++number) {
    words.insert(words.end(), {std::to_string(number), "v"});
  }
  REQUIRE(store.RunWords(words) == 1);
  store.Run("HPEXPIRE h 200 FIELDS 1 1234");
  store.Advance(101ms);
  CHECK(store.Run("HINCRBY h 999 1") == 1);
  CHECK(store.Run("HGETALL h") == Array({"1234", "v", "999", "1"}));
  store.Advance(100ms);
  CHECK(store.Run("HKEYS h") == Array({"999"}));
}

}  // namespace
}  // namespace ridge::test_store::collection_test
