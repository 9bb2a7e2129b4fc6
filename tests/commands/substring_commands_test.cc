#include <catch2/catch.hpp>
#include <string>

#include "protocol/errors.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

using namespace std::string_literals;

TEST_CASE("APPEND creates or extends a string") {
  TestStore store;
  CHECK(store.Run("STRLEN k") == 0);
  CHECK(store.Run("APPEND k ''") == 0);
  CHECK(store.Run("GET k") == "");
  CHECK(store.Run("APPEND k ab") == 2);
  CHECK(store.Run(R"(APPEND k "\x00c")") == 4);
  CHECK(store.Run("GET k") == "ab\0c"s);
  CHECK(store.Run("STRLEN k") == 4);
}

TEST_CASE("SETRANGE overwrites in place and pads with zeros") {
  TestStore store;
  CHECK(store.Run("SETRANGE k 2 xyz") == 5);
  CHECK(store.Run("SETRANGE k 3 Y") == 5);
  CHECK(store.Run("SETRANGE k 6 w") == 7);
  CHECK(store.Run("GET k") == "\0\0xYz\0w"s);
}

TEST_CASE("SETRANGE with no bytes writes nothing, at any offset") {
  TestStore store;
  CHECK(store.Run("SETRANGE k 5 ''") == 0);
  CHECK_FALSE(store.wrote());
  store.Run("SET k abc");
  CHECK(store.Run("SETRANGE k 9223372036854775807 ''") == 3);
  CHECK_FALSE(store.wrote());
}

TEST_CASE("SETRANGE refuses a bad offset and a string past the size limit") {
  TestStore store;
  CHECK(store.Run("SETRANGE k x v") == Error(kNotAnInteger));
  CHECK(store.Run("SETRANGE k -1 v") == Error("ERR offset is out of range"));
  CHECK(store.Run("SETRANGE k 536870911 vv") == Error(kValueTooLarge));
  CHECK(store.Run("SETRANGE k 9223372036854775807 v") == Error(kValueTooLarge));
  CHECK(store.Run("EXISTS k") == 0);
}

TEST_CASE("changing part of a string keeps its deadline") {
  TestStore store;
  store.Run("SET k abc EX 5");
  CHECK(store.Run(GENERATE("APPEND k d", "SETRANGE k 3 d")) == 4);
  CHECK(store.Run("TTL k") == 5);
}

TEST_CASE("GETRANGE and SUBSTR clamp both ends to the string") {
  TestStore store;
  const std::string range = GENERATE("GETRANGE k ", "SUBSTR k ");
  CHECK(store.Run(range + "0 -1") == "");
  store.Run("SET k abcde");
  CHECK(store.Run(range + "1 2") == "bc");
  CHECK(store.Run(range + "-3 -2") == "cd");
  CHECK(store.Run(range + "-9223372036854775808 9223372036854775807") == "abcde");
  CHECK(store.Run(range + "3 1") == "");
  CHECK(store.Run(range + "5 9") == "");
  CHECK(store.Run(range + "0 -100") == "a");
  CHECK(store.Run(range + "-50 -100") == "");
  CHECK(store.Run(range + "0 x") == Error(kNotAnInteger));
}

}  // namespace
}  // namespace ridge::test_store
