#include "tests/difference/judge.h"

#include <catch2/catch.hpp>
#include <string>
#include <utility>

namespace ridge::difference {
namespace {

std::string Bulks(const Words& words) {
  Pipeline encoded;
  encoded.Add(words);
  return std::move(encoded.bytes);
}

bool Accepts(Words words, const std::string& actual, const Words& peer) {
  return !Judge(Command(std::move(words)), actual, peer, {.clock_ms = 100});
}

TEST_CASE("types, kinds of null and error texts count") {
  CHECK_FALSE(Accepts({"GET", "k"}, "+1\r\n", {"$1\r\n1\r\n"}));
  CHECK_FALSE(Accepts({"LPOP", "k", "1"}, "$-1\r\n", {"*-1\r\n"}));
  CHECK_FALSE(Accepts({"SMEMBERS", "k"}, "*0\r\n", {"~0\r\n"}));
  CHECK_FALSE(Accepts({"OBJECT", "ENCODING"}, "-ERR a\r\n", {"-ERR b\r\n"}));
}

TEST_CASE("order counts only where Redis defines it") {
  CHECK(Accepts({"HGETALL", "k"}, Bulks({"a", "1", "b", "2"}), {Bulks({"b", "2", "a", "1"})}));
  CHECK_FALSE(
      Accepts({"HGETALL", "k"}, Bulks({"a", "2", "b", "1"}), {Bulks({"b", "2", "a", "1"})}));
  const Words sort{"SORT", "k", "BY", "nosort"};
  CHECK(Accepts(sort, Bulks({"a", "b"}), {"+set\r\n", Bulks({"b", "a"})}));
  CHECK_FALSE(Accepts(sort, Bulks({"a", "b"}), {"+list\r\n", Bulks({"b", "a"})}));
}

TEST_CASE("a random draw has the right number of distinct members") {
  const Words draw{"SRANDMEMBER", "k", "2"};
  const Words peer{Bulks({"a", "b", "c"}), Bulks({"a", "b"})};
  CHECK(Accepts(draw, Bulks({"c", "a"}), peer));
  CHECK_FALSE(Accepts(draw, Bulks({"c", "c"}), peer));
  CHECK_FALSE(Accepts(draw, Bulks({"c", "d"}), peer));
  CHECK_FALSE(Accepts(draw, Bulks({"c"}), peer));
  CHECK(Accepts({"SPOP", "k", "2"}, Bulks({"a", "b"}), {":3\r\n", ":2\r\n", "*0\r\n"}));
  CHECK_FALSE(Accepts({"SPOP", "k", "2"}, Bulks({"a", "a"}), {":3\r\n", ":1\r\n", "*0\r\n"}));
}

TEST_CASE("only times that depend on a clock may drift") {
  CHECK(Accepts({"PTTL", "k"}, ":5000\r\n", {":5100\r\n"}));
  CHECK_FALSE(Accepts({"PTTL", "k"}, ":5000\r\n", {":5101\r\n"}));
  CHECK_FALSE(Accepts({"PTTL", "k"}, ":-1\r\n", {":-2\r\n"}));
  CHECK_FALSE(Accepts({"EXPIRETIME", "k"}, ":8000000001\r\n", {":8000000000\r\n"}));
}

TEST_CASE("only long doubles may be spelled differently") {
  CHECK(Accepts({"ZSCORE", "k", "a"}, ",0.30000000000000004\r\n", {",0.30000000000000005\r\n"}));
  CHECK_FALSE(Accepts({"ZSCORE", "k", "a"}, ",1.0\r\n", {",1\r\n"}));
  CHECK_FALSE(
      Accepts({"MGET", "k"}, Bulks({"9223372036854775807"}), {Bulks({"9223372036854775806"})}));
}

}  // namespace
}  // namespace ridge::difference
