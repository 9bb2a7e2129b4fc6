#include <catch2/catch.hpp>
#include <string>
#include <vector>

#include "protocol/errors.h"
#include "protocol/limits.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

using namespace std::chrono_literals;

TEST_CASE("MGET answers in the order asked, with nil for missing and expired keys") {
  TestStore store;
  CHECK(store.Run("MSET a 1 '' 2 a 3") == kOk);
  store.Run("SET brief 4 PX 1");
  store.Advance(2ms);
  CHECK(store.Run("MGET a brief '' none a brief") == Array({"3", kNil, "2", kNil, "3", kNil}));
}

TEST_CASE("an MGET whose reply would pass the limit is an error") {
  TestStore store;
  constexpr size_t kValueBytes = size_t{1} << 20;
  store.RunWords({"SET", "k", std::string(kValueBytes, 'v')});
  std::vector<std::string> words(kMaxReplyBytes / kValueBytes, "k");
  words.insert(words.begin(), "MGET");
  CHECK(store.RunWords(words) == Error(kReplyTooLarge));
}

TEST_CASE("a key without its value stores nothing") {
  TestStore store;
  CHECK(store.Run("MSET a 1 b") == Error("ERR wrong number of arguments for 'mset' command"));
  CHECK(store.Run("MSETNX a 1 b") == Error("ERR wrong number of arguments for 'msetnx' command"));
  CHECK(store.Run("MSETEX 2 a 1 b") == Error(kSyntaxError));
  CHECK(store.Run("EXISTS a b") == 0);
}

TEST_CASE("MSETNX stores all of its keys or none") {
  TestStore store;
  CHECK(store.Run("MSETNX a 1 b 2 a 3") == 1);
  CHECK(store.Run("MSETNX c 4 b 5") == 0);
  CHECK(store.Run("MGET a b c") == Array({"3", "2", kNil}));
}

TEST_CASE("MSETEX needs every key to meet its condition") {
  TestStore store;
  CHECK(store.Run("MSETEX 2 a 1 b 2 NX") == 1);
  CHECK(store.Run("MSETEX 2 c 3 b 3 NX") == 0);
  CHECK(store.Run("MSETEX 2 a 4 c 4 XX") == 0);
  CHECK(store.Run("MGET a b c") == Array({"1", "2", kNil}));
  CHECK(store.Run("MSETEX 2 a 5 b 6 XX") == 1);
  CHECK(store.Run("MGET a b") == Array({"5", "6"}));
}

TEST_CASE("MSETEX applies its expiry to every key") {
  TestStore store;
  CHECK(store.Run("MSETEX 2 a 1 b 2 EX 5") == 1);
  CHECK(store.Run("TTL a") == 5);
  CHECK(store.Run("MSETEX 2 b 3 c 4 KEEPTTL") == 1);
  CHECK(store.Run("TTL b") == 5);
  CHECK(store.Run("TTL c") == -1);
  CHECK(store.Run("MSETEX 2 a 1 d 1 PXAT 1") == 1);
  CHECK(store.Run("EXISTS a d") == 0);
}

TEST_CASE("MSETEX refuses a bad count or option") {
  TestStore store;
  CHECK(store.Run(GENERATE("MSETEX 0 a 1", "MSETEX x a 1", "MSETEX 2147483648 a 1")) ==
        Error("ERR invalid numkeys value or out of range"));
  CHECK(store.Run("MSETEX 1 a 1 GET") == Error(kSyntaxError));
  CHECK(store.Run("MSETEX 1 a 1 IFEQ 1") == Error(kSyntaxError));
  CHECK(store.Run("MSETEX 1 a 1 EX 0") == Error("ERR invalid expire time in 'msetex' command"));
  CHECK(store.Run("EXISTS a") == 0);
}

}  // namespace
}  // namespace ridge::test_store
