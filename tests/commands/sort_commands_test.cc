// The keys that SORT reads through its patterns.

#include <catch2/catch.hpp>
#include <chrono>
#include <string>

#include "tests/commands/collections.h"

namespace ridge::test_store::collection_test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("SORT reads weights and values from keys with its own key's tag") {
  TestStore store;
  store.Run("RPUSH {t}ids a b c");
  store.Run("MSET {t}weight:a 3 {t}weight:b 1 {t}weight:c 2");
  store.Run("HSET {t}user:a name Ann");
  store.Run("HSET {t}user:b name Bo");
  EvictAll(store);
  CHECK(store.Run("SORT_RO {t}ids BY {t}weight:* GET # GET {t}user:*->name") ==
        Array({"b", "Bo", "c", kNil, "a", "Ann"}));
  CHECK(store.Run("SORT {t}ids BY {t}weight:* DESC GET {t}user:*->name STORE {t}ids") == 3);
  CHECK(store.Run("LRANGE {t}ids 0 -1") == Array({"Ann", "", "Bo"}));
}

TEST_CASE("SORT refuses a pattern that names a key of another slot, and stores nothing") {
  TestStore store;
  store.Run("RPUSH {t}ids 1 2");
  store.Run("SET {t}out old");
  CHECK(store.Run(GENERATE("SORT {t}ids BY weight:* STORE {t}out",
                           "SORT {t}ids GET {u}user:*->name STORE {t}out",
                           "SORT_RO {t}ids GET {t}name:* GET {*}")) ==
        Error("ERR the patterns of BY and GET must have the same {tag} as the sorted key"));
  CHECK(store.Run("GET {t}out") == "old");
}

TEST_CASE("a SORT pattern that names no key needs no tag") {
  TestStore store;
  store.Run("RPUSH ids 2 1");
  CHECK(store.Run("SORT ids BY nosort GET # GET fixed") == Array({"2", kNil, "1", kNil}));
}

TEST_CASE("SORT sees neither an expired key nor an expired field") {
  TestStore store;
  store.Run("RPUSH ids 1");
  store.Run("SET {ids}name:1 Ann PX 10");
  store.Run("HSETEX {ids}user:1 PX 10 FIELDS 1 name Ann");
  const std::string sort = "SORT_RO ids GET {ids}name:* GET {ids}user:*->name";
  CHECK(store.Run(sort) == Array({"Ann", "Ann"}));
  store.Advance(11ms);
  CHECK(store.Run(sort) == Array({kNil, kNil}));
}

}  // namespace
}  // namespace ridge::test_store::collection_test
