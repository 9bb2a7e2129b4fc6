#include <catch2/catch.hpp>
#include <string>

#include "protocol/errors.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a counter starts at zero and is a string") {
  TestStore store;
  CHECK(store.Run("INCR n") == 1);
  CHECK(store.Run("INCRBY n 41") == 42);
  CHECK(store.Run("DECR n") == 41);
  CHECK(store.Run("DECRBY n 50") == -9);
  CHECK(store.Run("DECRBY n -2") == -7);
  CHECK(store.Run("GET n") == "-7");
}

TEST_CASE("an increment keeps the key's deadline, and starts afresh after it") {
  TestStore store;
  store.Run("SET hits 7 PX 500");
  CHECK(store.Run("INCRBY hits 3") == 10);
  CHECK(store.Run("INCRBYFLOAT hits 0.5") == "10.5");
  store.Advance(501ms);
  CHECK(store.Run("INCR hits") == 1);
  CHECK(store.Run("TTL hits") == -1);
}

TEST_CASE("a counter reaches both ends of its range and goes no further") {
  TestStore store;
  const Answer overflow = Error("ERR increment or decrement would overflow");
  CHECK(store.Run("INCRBY high 9223372036854775807") == INT64_MAX);
  CHECK(store.Run("INCR high") == overflow);
  CHECK(store.Run("INCRBY low -9223372036854775808") == INT64_MIN);
  CHECK(store.Run("DECR low") == overflow);
  CHECK(store.Run("DECRBY low -9223372036854775808") == Error("ERR decrement would overflow"));
  CHECK(store.Run("MGET high low") == Array({"9223372036854775807", "-9223372036854775808"}));
}

TEST_CASE("what is not an integer is refused as a counter and as a step") {
  TestStore store;
  const std::string text = GENERATE("", "x", "1.0", " 1", "+1", "01", "9223372036854775808");
  CHECK(store.RunWords({"INCRBY", "n", text}) == Error(kNotAnInteger));
  CHECK(store.RunWords({"DECRBY", "n", text}) == Error(kNotAnInteger));
  CHECK(store.Run("EXISTS n") == 0);
  store.RunWords({"SET", "n", text});
  CHECK(store.Run("INCR n") == Error(kNotAnInteger));
  CHECK_FALSE(store.wrote());
}

TEST_CASE("INCRBYFLOAT stores plain decimals, which INCR can take over") {
  TestStore store;
  CHECK(store.Run("INCRBYFLOAT n 0.25") == "0.25");
  CHECK(store.Run("INCRBYFLOAT n 5e3") == "5000.25");
  CHECK(store.Run("INCRBYFLOAT n -.25") == "5000");
  CHECK(store.Run("INCR n") == 5001);
}

TEST_CASE("INCRBYFLOAT refuses what is not a finite number") {
  TestStore store;
  const Answer not_finite = Error("ERR increment would produce NaN or Infinity");
  CHECK(store.Run("INCRBYFLOAT n nan") == Error(kNotAFloat));
  CHECK(store.Run("INCRBYFLOAT n inf") == not_finite);
  CHECK(store.Run("EXISTS n") == 0);
  store.Run("MSET word x huge 1e4932");
  CHECK(store.Run("INCRBYFLOAT word 1") == Error(kNotAFloat));
  CHECK(store.Run("INCRBYFLOAT huge 1e4932") == not_finite);
  CHECK_FALSE(store.wrote());
}

}  // namespace
}  // namespace ridge::test_store
