#include <catch2/catch.hpp>
#include <string>

#include "protocol/errors.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

using namespace std::chrono_literals;

TEST_CASE("DEL and UNLINK count each live key once") {
  TestStore store;
  store.Run("MSET a 1 '' 2 kept 3");
  store.Run("SET brief 4 PX 1");
  store.Advance(2ms);
  CHECK(store.Run(GENERATE("DEL a '' a none brief", "UNLINK a '' a none brief")) == 2);
  CHECK(store.Run("MGET a '' kept") == Array({kNil, kNil, "3"}));
}

TEST_CASE("EXISTS counts a key each time it is named") {
  TestStore store;
  store.Run("SET a 1");
  CHECK(store.Run("EXISTS a none a") == 2);
}

TEST_CASE("TYPE tells a string from a missing key") {
  TestStore store;
  CHECK(store.Run("TYPE k") == Simple("none"));
  store.Run("INCR k");
  CHECK(store.Run("TYPE k") == Simple("string"));
}

TEST_CASE("commands that read a string refuse a key of another type") {
  TestStore store;
  store.Run("RPUSH k 7");
  CHECK(store.Run(GENERATE("GET k", "SET k v GET", "SET k v IFEQ 7", "GETSET k v", "GETDEL k",
                           "GETEX k EX 1", "DELIFEQ k 7", "APPEND k v", "STRLEN k",
                           "GETRANGE k 0 1", "SETRANGE k 0 ''", "INCR k", "DECRBY k 1",
                           "INCRBYFLOAT k x")) == Error(kWrongType));
  CHECK_FALSE(store.wrote());
}

TEST_CASE("commands that do not read the value accept a key of another type") {
  TestStore store;
  store.Run("RPUSH k 7");
  CHECK(store.Run("MGET k") == Array({kNil}));
  CHECK(store.Run("SETNX k v") == 0);
  CHECK(store.Run("EXPIRE k 5") == 1);
  CHECK(store.Run("GET k") == Error(kWrongType));
  CHECK(store.Run("SET k v") == kOk);
  CHECK(store.Run("GET k") == "v");
}

}  // namespace
}  // namespace ridge::test_store
