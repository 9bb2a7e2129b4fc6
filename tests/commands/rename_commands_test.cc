// RENAME, COPY and MOVE of values that have pages.

#include <catch2/catch.hpp>
#include <string>
#include <utility>

#include "tests/commands/collections.h"

namespace ridge::test_store::collection_test {
namespace {

// Gives `key` several pages of each type in turn.
void MakePagedValue(TestStore& store, const std::string& key) {
  const std::string add = GENERATE("HSET", "RPUSH", "SADD", "ZADD", "SETRANGE");
  const std::string long_word(kPageBytes + 5, 'w');
  store.keys().load_bytes = INT64_MAX;
  if (add != "SETRANGE") AddMembers(store, add, key, 60);
  // A string with a hole, or an element with pages of its own.
  store.RunWords({add, key, "50000", long_word});
}

// A TestStore has database 0 selected.
void SwapWithFirstDatabase(TestStore& store, int database) {
  store.keys().Run(TestStore::kStartTime, [&](Attempt& keys) {
    DatabaseOrder order = keys.order();
    std::swap(order.numbers[0], order.numbers[database]);
    ++order.swaps;
    keys.Reorder(order);
  });
}

TEST_CASE("RENAME moves a paged value within its slot or to another") {
  TestStore store;
  MakePagedValue(store, "{a}from");
  const std::string to = GENERATE("{a}to", "{b}to");
  AddMembers(store, "SADD", to, 60, 30);
  store.Run("PEXPIRE {a}from 100");
  const Strings value = Whole(store, "{a}from");
  CHECK(store.RunWords({"RENAMENX", "{a}from", to}) == 0);
  CHECK(store.RunWords({"RENAME", "{a}from", to}) == kOk);
  CHECK(store.Run("EXISTS {a}from") == 0);
  AddMembers(store, "RPUSH", "{a}from", 60);
  store.Run("DEL {a}from");
  EvictAll(store);
  CHECK((Whole(store, to) == value));
  CHECK(store.RunWords({"PTTL", to}) == 100);
}

TEST_CASE("a copy of a paged value outlives its source, and the source its copy") {
  TestStore store;
  MakePagedValue(store, "{a}from");
  const Strings value = Whole(store, "{a}from");
  CHECK(store.Run("COPY {a}from {a}near") == 1);
  store.Run("DEL {a}from");
  CHECK(store.Run("COPY {a}near {b}far") == 1);
  CHECK(store.Run("COPY {a}near {a}from") == 1);
  store.Run("DEL {a}from");
  EvictAll(store);
  CHECK((Whole(store, "{a}near") == value));
  store.Run("DEL {a}near");
  EvictAll(store);
  CHECK((Whole(store, "{b}far") == value));
}

TEST_CASE("a change to a page of a copy does not show in its source") {
  TestStore store;
  AddMembers(store, "RPUSH", "list", 60);
  store.Run("SETRANGE text 50000 a");
  store.Run("COPY list {list}2");
  store.Run("COPY text {text}2");
  store.Run("LSET {list}2 30 b");
  store.Run("SETRANGE {text}2 50000 b");
  EvictAll(store);
  CHECK(store.Run("LINDEX list 30") == Member(30));
  CHECK(store.Run("LINDEX {list}2 30") == "b");
  CHECK(store.Run("GETRANGE text -1 -1") == "a");
  CHECK(store.Run("GETRANGE {text}2 -1 -1") == "b");
}

TEST_CASE("MOVE and COPY take a paged value to another database") {
  TestStore store;
  MakePagedValue(store, "k");
  const Strings value = Whole(store, "k");
  CHECK(store.Run("COPY k k DB 1") == 1);
  CHECK(store.Run("MOVE k 1") == 0);
  CHECK(store.Run("MOVE k 2") == 1);
  CHECK(store.Run("EXISTS k") == 0);
  for (const int database : {1, 2}) {
    EvictAll(store);
    SwapWithFirstDatabase(store, database);
    CHECK((Whole(store, "k") == value));
    CHECK(store.Run("DEL k") == 1);
  }
}

}  // namespace
}  // namespace ridge::test_store::collection_test
