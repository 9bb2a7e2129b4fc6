#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <string>
#include <vector>

#include "node/commands/bit_offset.h"
#include "protocol/errors.h"
#include "tests/commands/bit_model.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

TEST_CASE("a field wraps, saturates or fails when it overflows") {
  TestStore store;
  CHECK(store.Run("BITFIELD k SET i8 #1 127 INCRBY i8 8 2 GET u8 8") == Array({0, -127, 129}));
  CHECK(store.Run("BITFIELD k OVERFLOW SAT INCRBY i8 8 -9 INCRBY u8 8 999 INCRBY u8 8 -999") ==
        Array({-128, 255, 0}));
  CHECK(store.Run("BITFIELD k OVERFLOW FAIL SET u2 0 4 OVERFLOW WRAP INCRBY u2 0 5") ==
        Array({kNil, 1}));
  CHECK(store.Run("BITFIELD k SET i64 99 -1 OVERFLOW SAT INCRBY i64 99 -9223372036854775808") ==
        Array({0, INT64_MIN}));
  CHECK(TestStore(Resp::kV3).Run("BITFIELD k OVERFLOW FAIL SET u1 0 2") == Wire("*1\r\n_\r\n"));
}

TEST_CASE("a SET far below its field saturates as it does in Valkey") {
  TestStore store;
  CHECK(store.Run("BITFIELD k OVERFLOW SAT SET u8 0 -1 GET u8 0") == Array({0, 255}));
  CHECK(store.Run("BITFIELD k OVERFLOW SAT SET i8 0 -9223372036854775681 "
                  "SET i8 0 -9223372036854775680 GET i8 0") == Array({-1, 127, -128}));
}

TEST_CASE("BITFIELD grows a string for writes only, and logs only changes") {
  TestStore store;
  CHECK(store.Run("BITFIELD k") == Array({}));
  CHECK(store.Run("BITFIELD_RO k OVERFLOW SAT GET i64 4294967295") == Array({0}));
  CHECK(store.Run("EXISTS k") == 0);
  CHECK(store.Run("BITFIELD k OVERFLOW FAIL SET u2 100 9") == Array({kNil}));
  CHECK(store.Run("STRLEN k") == 13);
  CHECK(store.Run("BITFIELD k SET u8 0 0 INCRBY u8 0 256") == Array({0, 0}));
  CHECK_FALSE(store.wrote());
}

TEST_CASE("a bad step of BITFIELD keeps the others from running") {
  TestStore store;
  const auto run = [&](const std::string& steps) {
    return store.Run("BITFIELD k SET u8 0 1 " + steps);
  };
  for (const std::string type : {"u64", "i65", "i0", "I8", "u08", "''"}) {
    CHECK(run("GET " + type + " x").resp.starts_with("-ERR Invalid bitfield type."));
  }
  CHECK(run("SET u8 #-1 x") == Error(kBadBitOffset));
  CHECK(run("GET u8 #536870912") == Error(kBadBitOffset));
  CHECK(run("INCRBY u8 0 x") == Error(kNotAnInteger));
  CHECK(run("SET u8 0") == Error(kSyntaxError));
  CHECK(run("OVERFLOW x") == Error("ERR Invalid OVERFLOW type specified"));
  CHECK(run("SET u8 4294967295 1") == Error(kValueTooLarge));
  CHECK(store.Run("BITFIELD_RO k SET u8 0 1") ==
        Error("ERR BITFIELD_RO only supports the GET subcommand"));
  CHECK(store.Run("EXISTS k") == 0);
}

TEST_CASE("the unwritten pages of a string that the command has just made are not loaded") {
  TestStore store;
  store.keys().cache_bytes = 0;
  store.Run("SET evicted 1");
  CHECK(store.Run("BITFIELD k SET u8 #99999 1 INCRBY u8 #20000 2 GET u8 0") == Array({0, 2, 0}));
}

TEST_CASE("fields that overlap and cross pages read and change as in a plain string") {
  std::mt19937_64 random(GENERATE(1, 2));
  TestStore store;
  std::string model;
  for (int round = 0; round < 60; ++round) {
    std::string line = "BITFIELD k";
    Answer expected = Wire("*5\r\n");
    for (int step = 0; step < 5; ++step) {
      const bool is_signed = random() % 2 == 0;
      const uint64_t width = 1 + random() % (is_signed ? 64 : 63);
      const uint64_t offset = BitNearPageEdge(random, 1 + round / 15);
      const auto read = [&] {
        uint64_t bits = is_signed && ModelBit(model, offset) ? UINT64_MAX : 0;
        for (uint64_t i = 0; i < width; ++i) bits = bits << 1 | ModelBit(model, offset + i);
        return static_cast<int64_t>(bits);
      };
      const std::string verb = std::vector{"GET", "SET", "INCRBY"}[random() % 3];
      line += fmt::format(" {} {}{} {}", verb, is_signed ? 'i' : 'u', width, offset);
      const int64_t old = read();
      if (verb != "GET") {
        const uint64_t operand = random();
        line += fmt::format(" {}", static_cast<int64_t>(operand));
        const uint64_t bits = verb == "SET" ? operand : operand + old;
        for (uint64_t i = 0; i < width; ++i) {
          SetModelBit(model, offset + i, (bits >> (width - 1 - i) & 1) != 0);
        }
      }
      expected.resp += Answer(verb == "INCRBY" ? read() : old).resp;
    }
    CAPTURE(line);
    REQUIRE(store.Run(line) == expected);
  }
  CHECK((store.Run("GET k") == model));
}

}  // namespace
}  // namespace ridge::test_store
