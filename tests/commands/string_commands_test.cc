#include <catch2/catch.hpp>

#include "protocol/errors.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

using namespace std::chrono_literals;

TEST_CASE("GET reads what SET stored, whatever the bytes of key and value") {
  TestStore store;
  const std::string key = GENERATE(std::string("k"), std::string(), std::string("a\0\r\n\xff", 5));
  const std::string value =
      GENERATE(std::string(), std::string("\0\r\n", 3), std::string(999, 'v'));
  CHECK(store.RunWords({"GET", key}) == kNil);
  CHECK(store.RunWords({"SET", key, value}) == kOk);
  CHECK(store.RunWords({"GET", key}) == value);
  CHECK_FALSE(store.wrote());
}

TEST_CASE("a missing key is RESP3's null to a RESP3 client") {
  CHECK(TestStore(Resp::kV3).Run("GET k") == Wire("_\r\n"));
}

TEST_CASE("SET with NX, XX or IFEQ writes only when its condition holds") {
  TestStore store;
  CHECK(store.Run("SET k a XX") == kNil);
  CHECK(store.Run("SET k a IFEQ ''") == kNil);
  CHECK(store.Run("SET k a nx NX") == kOk);
  CHECK(store.Run("SET k b NX") == kNil);
  CHECK(store.Run("SET k b IFEQ A") == kNil);
  CHECK(store.Run("SET k b IFEQ a") == kOk);
  CHECK(store.Run("GET k") == "b");
  CHECK(store.Run("SET k c XX") == kOk);
  CHECK(store.Run("GET k") == "c");
}

TEST_CASE("SET with GET answers the old value whether or not it writes") {
  TestStore store;
  CHECK(store.Run("SET k a GET") == kNil);
  CHECK(store.Run("SET k b NX GET") == "a");
  CHECK(store.Run("SET k c GET IFEQ b") == "a");
  CHECK(store.Run("SET k d GET IFEQ a") == "a");
  CHECK(store.Run("GET k") == "d");
}

TEST_CASE("each way of giving a string an expiry names the same deadline") {
  TestStore store;
  store.Run("SET k old");
  store.Run(GENERATE("SET k v EX 5", "SET k v PX 5000", "SET k v EXAT 1700000005",
                     "SET k v PXAT 1700000005000", "SET k v EX bad EX 5", "SETEX k 5 v",
                     "PSETEX k 5000 v", "GETEX k EX 5", "GETEX k PX 5000",
                     "GETEX k EXAT 1700000005", "GETEX k PXAT 1700000005000"));
  CHECK(store.Run("PTTL k") == 5000);
  store.Advance(5001ms);
  CHECK(store.Run("GET k") == kNil);
}

TEST_CASE("replacing a string drops its deadline unless KEEPTTL is given") {
  TestStore store;
  CHECK(store.Run("SETEX k 5 a") == kOk);
  CHECK(store.Run("SET k b KEEPTTL") == kOk);
  CHECK(store.Run("TTL k") == 5);
  store.Run(GENERATE("SET k c", "SET k c XX", "GETSET k c", "MSET k c", "MSETEX 1 k c"));
  CHECK(store.Run("TTL k") == -1);
  CHECK(store.Run("GET k") == "c");
}

TEST_CASE("a deadline that has come deletes the string") {
  TestStore store;
  store.Run("SET k old");
  CHECK(store.Run(GENERATE("SET k v GET PXAT 1", "SET k v GET EXAT 1700000000",
                           "GETEX k EXAT 1")) == "old");
  CHECK(store.Run("EXISTS k") == 0);
}

TEST_CASE("rival, unknown and unfinished options are syntax errors that change nothing") {
  TestStore store;
  store.Run("SET k old");
  CHECK(
      store.Run(GENERATE("SET k v NX XX", "SET k v XX IFEQ old", "SET k v IFEQ old IFEQ old",
                         "SET k v IFEQ", "SET k v EX", "SET k v EX 1 PX 1", "SET k v KEEPTTL EX 1",
                         "SET k v PERSIST", "SET k v EX bad what", "GETEX k NX", "GETEX k GET",
                         "GETEX k KEEPTTL", "GETEX k EX 1 PERSIST")) == Error(kSyntaxError));
  CHECK_FALSE(store.wrote());
}

TEST_CASE("an expiry must be a positive integer whose deadline fits") {
  TestStore store;
  const std::string amount = GENERATE("0", "-1", "9223372036854775807");
  const auto invalid = [](const std::string& name) {
    return Error("ERR invalid expire time in '" + name + "' command");
  };
  CHECK(store.Run("SET k v PX " + amount) == invalid("set"));
  CHECK(store.Run("SET k v EXAT " + amount) == invalid("set"));
  CHECK(store.Run("SETEX k " + amount + " v") == invalid("setex"));
  CHECK(store.Run("PSETEX k " + amount + " v") == invalid("psetex"));
  CHECK(store.Run("GETEX k EX " + amount) == invalid("getex"));
  CHECK(store.Run("SET k v EX 1.5") == Error(kNotAnInteger));
  CHECK(store.Run("EXISTS k") == 0);
}

TEST_CASE("SETNX writes only a missing key") {
  TestStore store;
  CHECK(store.Run("SETNX k a") == 1);
  CHECK(store.Run("SETNX k b") == 0);
  CHECK(store.Run("GET k") == "a");
}

TEST_CASE("GETSET and GETDEL answer the value they remove") {
  TestStore store;
  CHECK(store.Run("GETSET k a") == kNil);
  CHECK(store.Run("GETSET k b") == "a");
  CHECK(store.Run("GETDEL k") == "b");
  CHECK(store.Run("GETDEL k") == kNil);
  CHECK_FALSE(store.wrote());
}

TEST_CASE("GETEX touches the deadline only when told to, and creates nothing") {
  TestStore store;
  CHECK(store.Run("GETEX k EX 5") == kNil);
  CHECK_FALSE(store.wrote());
  store.Run("SET k v EX 5");
  CHECK(store.Run("GETEX k") == "v");
  CHECK_FALSE(store.wrote());
  CHECK(store.Run("GETEX k PERSIST") == "v");
  CHECK(store.Run("TTL k") == -1);
}

TEST_CASE("DELIFEQ deletes only an equal string") {
  TestStore store;
  CHECK(store.Run("DELIFEQ k ''") == 0);
  store.Run("SET k v");
  CHECK(store.Run("DELIFEQ k V") == 0);
  CHECK(store.Run("DELIFEQ k v") == 1);
  CHECK(store.Run("GET k") == kNil);
}

}  // namespace
}  // namespace ridge::test_store
