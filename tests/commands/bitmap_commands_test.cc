#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "node/commands/bit_offset.h"
#include "protocol/errors.h"
#include "tests/commands/bit_model.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

TEST_CASE("SETBIT pads with zeros, keeps the deadline and writes only a change") {
  TestStore store;
  CHECK(store.Run("SETBIT k 17 0") == 0);
  CHECK(store.Run("GET k") == std::string(3, '\0'));
  store.Run("PEXPIRE k 50");
  CHECK(store.Run("SETBIT k 1 1") == 0);
  CHECK(store.Run("SETBIT k 1 1") == 1);
  CHECK_FALSE(store.wrote());
  CHECK(store.Run("GETRANGE k 0 0") == "@");
  CHECK(store.Run("SETBIT k 4294967295 1") == 0);
  CHECK(store.Run("GETBIT k 4294967295") == 1);
  CHECK(store.Run("SETBIT k 4294967294 1") == 0);
  CHECK(store.logged_bytes() < 50);
  CHECK(store.Run("PTTL k") == 50);
}

TEST_CASE("bit commands find bad words in Valkey's order, and change nothing") {
  TestStore store;
  store.LimitMessages(1000);
  CHECK(store.Run("SETBIT k 4294967296 2") == Error(kBadBitOffset));
  CHECK(store.Run("GETBIT k -1") == Error(kBadBitOffset));
  CHECK(store.Run("SETBIT k 1 2") == Error("ERR bit is not an integer or out of range"));
  CHECK(store.Run("SETBIT k 8000 1") == Error(TooLargeForMemory("string", 1000)));
  CHECK(store.Run("BITCOUNT k 1 x y") == Error(kSyntaxError));
  CHECK(store.Run("BITCOUNT k x 2 BIT y") == Error(kSyntaxError));
  CHECK(store.Run("BITPOS k 1 1 x y") == Error(kSyntaxError));
  CHECK(store.Run("BITPOS k 2 1 1 1 1") == Error("ERR The bit argument must be 1 or 0."));
  CHECK(store.Run("BITOP NAND k a") == Error(kSyntaxError));
  CHECK(store.Run("BITOP NOT k a b") ==
        Error("ERR BITOP NOT must be called with a single source key."));
  CHECK(store.Run("EXISTS k") == 0);
}

TEST_CASE("commands on bits, estimates and subsequences refuse a key of another type") {
  TestStore store;
  store.Run("LPUSH list a");
  for (const char* line : {"SETBIT list 0 1", "GETBIT list 0", "BITCOUNT list", "BITPOS list 1",
                           "BITOP OR k none list", "BITFIELD list", "BITFIELD_RO list",
                           "PFADD list", "PFCOUNT list", "PFCOUNT k list", "PFMERGE k list"}) {
    CHECK(store.Run(line) == Error(kWrongType));
    CHECK_FALSE(store.wrote());
  }
  CHECK(store.Run("LCS k list x") == Error("ERR The specified keys must contain string values"));
}

TEST_CASE("BITOP replaces a target of another type") {
  TestStore store;
  store.Run("LPUSH k a");
  const int last = GENERATE(0, 40'000);
  store.Run(fmt::format("SETRANGE source {} a", last));
  CHECK(store.Run("BITOP OR k source") == last + 1);
  CHECK(store.Run("BITCOUNT k") == 3);
}

TEST_CASE("bit ranges are clamped to the string") {
  TestStore store;
  store.Run(R"(MSET k foobar ones "\xff\xff" empty "")");
  CHECK(store.Run("BITCOUNT k") == 26);
  CHECK(store.Run("BITCOUNT k 1") == 22);
  CHECK(store.Run("BITCOUNT k -200 -100") == 4);
  CHECK(store.Run("BITCOUNT k -100 -200") == 0);
  CHECK(store.Run("BITCOUNT k -9223372036854775808 9223372036854775807 BIT") == 26);
  CHECK(store.Run("BITPOS k 0 -100 -200") == 0);
  CHECK(store.Run("BITPOS k 0 100") == -1);
  CHECK(store.Run("BITPOS ones 0 1") == 16);
  CHECK(store.Run("BITPOS ones 0 1 -1") == -1);
  CHECK(store.Run("BITPOS empty 0") == -1);
  CHECK(store.Run("BITPOS none 0 5 2") == 0);
  CHECK(store.Run("BITPOS none 1") == -1);
}

TEST_CASE("bits across pages are set, counted and found as in a plain string") {
  std::mt19937_64 random(1);
  std::string model = GENERATE(std::string(1, '\0'), std::string(2 * kPageBytes + 3, '\xff'));
  TestStore store;
  store.RunWords({"SET", "k", model});
  for (int step = 0; step < 40; ++step) {
    const uint64_t bit = BitNearPageEdge(random, 1 + step / 10);
    const bool on = random() % 2 == 0;
    REQUIRE(store.Run(fmt::format("SETBIT k {} {:d}", bit, on)) == ModelBit(model, bit));
    SetModelBit(model, bit, on);
    const uint64_t unit = random() % 2 == 0 ? 1 : 8;
    const uint64_t first = BitNearPageEdge(random, 3) / unit;
    const uint64_t last = BitNearPageEdge(random, 5) / unit;
    int64_t ones = 0;
    int64_t found = -1;
    const uint64_t end = std::min((last + 1) * unit, model.size() * 8);
    for (uint64_t at = first * unit; at < end; ++at) {
      const bool set = ModelBit(model, at);
      ones += set;
      if (found < 0 && set == on) found = at;
    }
    const std::string range = fmt::format("{} {} {}", first, last, unit == 1 ? "bit" : "byte");
    REQUIRE(store.Run("BITCOUNT k " + range) == ones);
    REQUIRE(store.Run(fmt::format("BITPOS k {:d} {}", on, range)) == found);
    REQUIRE(store.Run(fmt::format("GETBIT k {}", first * unit)) == ModelBit(model, first * unit));
  }
  CHECK((store.Run("GET k") == model));
}

TEST_CASE("one bit, or an early hit, loads one page of a cold bitmap") {
  TestStore store;
  store.keys().cache_bytes = 0;
  store.RunWords({"SET", "k", std::string(20 * kPageBytes, 'a')});
  const size_t before = store.keys().loaded();
  store.Run(GENERATE("GETBIT k 999999", "SETBIT k 999999 0", "BITPOS k 1", "BITCOUNT k -9 -1"));
  CHECK(store.keys().loaded() == before + 2);
}

char CombinedByte(const std::string& op, char left, char right) {
  if (op == "AND") return static_cast<char>(left & right);
  return static_cast<char>(op == "OR" ? left | right : left ^ right);
}

TEST_CASE("BITOP combines strings of any lengths, its target among them") {
  std::mt19937_64 random(1);
  TestStore store;
  std::map<std::string, std::string> model;
  const auto any_key = [&] { return std::string(1, static_cast<char>('a' + random() % 4)); };
  for (int step = 0; step < 60; ++step) {
    const std::string fresh = any_key();
    model[fresh].assign(BitNearPageEdge(random, 4) / 8, '\0');
    std::ranges::generate(model[fresh], [&] { return static_cast<char>(random()); });
    store.RunWords({"SET", fresh, model[fresh], "PX", "100"});

    const std::string op = std::vector{"AND", "OR", "XOR", "NOT"}[step % 4];
    std::vector<std::string> words = {"BITOP", op, any_key(), any_key()};
    std::string result = model[words.back()];
    if (op == "NOT") std::ranges::for_each(result, [](char& c) { c = static_cast<char>(~c); });
    for (size_t more = op == "NOT" ? 0 : random() % 3; more > 0; --more) {
      std::string other = model[words.emplace_back(any_key())];
      other.resize(std::max(other.size(), result.size()));
      result.resize(other.size());
      for (size_t i = 0; i < other.size(); ++i) result[i] = CombinedByte(op, result[i], other[i]);
    }
    REQUIRE(store.RunWords(words) == result.size());
    REQUIRE((store.Run("GET " + words[2]) == (result.empty() ? kNil : result)));
    REQUIRE(store.Run("PTTL " + words[2]) == (result.empty() ? -2 : -1));
    model[words[2]] = result;
  }
}

TEST_CASE("BITOP writes neither pages of zeros nor what is there already") {
  TestStore store;
  store.Run("SETBIT a 3000000 1");
  store.Run("SETBIT b 9 1");
  CHECK(store.Run("BITOP AND none a b") == 375'001);
  CHECK(store.logged_bytes() < kPageBytes + 200);
  CHECK(store.Run("BITCOUNT none") == 0);
  store.Run("BITOP OR a a b");
  CHECK(store.Run("BITPOS a 1") == 9);
  store.Run(GENERATE("BITOP OR a a b", "BITOP AND b b b"));
  CHECK_FALSE(store.wrote());
}

TEST_CASE("BITOP refuses sources that memory cannot hold together") {
  TestStore store;
  store.Run("SETRANGE a 60000 x");
  store.LimitMessages(100'000);
  CHECK(store.Run("BITOP OR k a a a") == Error(TooLargeForMemory("result", 100'000)));
  CHECK(store.Run("BITOP OR k a a") == 60'001);
}

}  // namespace
}  // namespace ridge::test_store
