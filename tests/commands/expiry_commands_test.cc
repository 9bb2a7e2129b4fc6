#include <catch2/catch.hpp>
#include <string>

#include "protocol/errors.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a key lives through the millisecond of its deadline and no longer") {
  TestStore store;
  store.Run("SET k v");
  CHECK(store.Run(GENERATE("EXPIRE k 5", "PEXPIRE k 5000", "EXPIREAT k 1700000005",
                           "PEXPIREAT k 1700000005000")) == 1);
  store.Advance(5000ms);
  CHECK(store.Run("PTTL k") == 0);
  CHECK(store.Run("GET k") == "v");
  store.Advance(1ms);
  CHECK(store.Run("GET k") == kNil);
}

TEST_CASE("a deadline that has come deletes the key") {
  TestStore store;
  store.Run("SET k v");
  CHECK(store.Run(GENERATE("EXPIRE k 0", "EXPIRE k -1", "EXPIREAT k 0", "PEXPIREAT k 1",
                           "PEXPIRE k -1700000000000", "PEXPIREAT k -9223372036854775808")) == 1);
  CHECK(store.Run("EXISTS k") == 0);
}

TEST_CASE("a missing key takes no deadline") {
  TestStore store;
  CHECK(store.Run("EXPIRE k 5") == 0);
  CHECK_FALSE(store.wrote());
}

TEST_CASE("a missing key and a lasting one are told apart") {
  TestStore store;
  const std::string read = GENERATE("TTL k", "PTTL k", "EXPIRETIME k", "PEXPIRETIME k");
  CHECK(store.Run(read) == -2);
  store.Run("SET k v");
  CHECK(store.Run(read) == -1);
}

TEST_CASE("seconds are rounded to the nearest") {
  TestStore store;
  store.Run("SET k v PX 1500");
  CHECK(store.Run("TTL k") == 2);
  CHECK(store.Run("EXPIRETIME k") == 1'700'000'002);
  CHECK(store.Run("PEXPIRETIME k") == TestStore::kStartTime + 1500);
  store.Advance(1ms);
  CHECK(store.Run("TTL k") == 1);
}

TEST_CASE("the latest possible deadline reads back") {
  TestStore store;
  store.Run("SET k v PXAT 9223372036854775807");
  CHECK(store.Run("PEXPIRETIME k") == INT64_MAX);
  CHECK(store.Run("EXPIRETIME k") == 9'223'372'036'854'776);
}

TEST_CASE("conditions treat no deadline as the latest of all") {
  TestStore store;
  store.Run("SET k v");
  CHECK(store.Run("EXPIRE k 5 XX") == 0);
  CHECK(store.Run("EXPIRE k 5 GT") == 0);
  CHECK(store.Run("EXPIRE k 5 XX LT") == 0);
  CHECK(store.Run(GENERATE("EXPIRE k 5 NX", "EXPIRE k 5 lt")) == 1);
  CHECK(store.Run("TTL k") == 5);
}

TEST_CASE("conditions compare strictly with the present deadline") {
  TestStore store;
  store.Run("SET k v EX 5");
  CHECK(store.Run("EXPIRE k 9 NX") == 0);
  CHECK(store.Run("EXPIRE k 5 GT") == 0);
  CHECK(store.Run("EXPIRE k 5 LT") == 0);
  CHECK(store.Run("EXPIRE k -1 GT") == 0);
  CHECK(store.Run("EXPIRE k 6 GT XX") == 1);
  CHECK(store.Run("EXPIRE k 4 LT") == 1);
  CHECK(store.Run("TTL k") == 4);
}

TEST_CASE("EXPIRE checks its options, then its number") {
  TestStore store;
  store.Run("SET k v");
  CHECK(store.Run("EXPIRE k x soon") == Error("ERR Unsupported option soon"));
  CHECK(store.Run("EXPIRE k x GT NX") ==
        Error("ERR NX and XX, GT or LT options at the same time are not compatible"));
  CHECK(store.Run("EXPIRE k x GT LT") ==
        Error("ERR GT and LT options at the same time are not compatible"));
  CHECK(store.Run("EXPIRE k x") == Error(kNotAnInteger));
  CHECK(store.Run("EXPIRE k -9223372036854776") ==
        Error("ERR invalid expire time in 'expire' command"));
  CHECK(store.Run("PEXPIRE k 9223372036854775807") ==
        Error("ERR invalid expire time in 'pexpire' command"));
  CHECK(store.Run("TTL k") == -1);
}

TEST_CASE("PERSIST says whether there was a deadline to remove") {
  TestStore store;
  CHECK(store.Run("PERSIST k") == 0);
  store.Run("SET k v PX 5");
  CHECK(store.Run("PERSIST k") == 1);
  CHECK(store.Run("PERSIST k") == 0);
  store.Advance(1s);
  CHECK(store.Run("GET k") == "v");
}

}  // namespace
}  // namespace ridge::test_store
