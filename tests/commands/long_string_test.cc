#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <string>

#include "protocol/errors.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

using std::to_string;

std::string RandomBytes(std::mt19937& random, size_t size) {
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

// Mostly at or next to the edge of a page.
size_t RandomSize(std::mt19937& random) {
  const size_t edge = random() % 4 * kPageBytes;
  return random() % 3 == 0 ? edge + random() % kPageBytes
                           : std::max<size_t>(edge + random() % 3, 1) - 1;
}

TEST_CASE("a string that grows and changes across pages reads as a plain one") {
  std::mt19937 random(GENERATE(1, 2));
  TestStore store;
  std::string model;
  store.Run("SET k ''");
  for (int step = 0; step < 60; ++step) {
    const std::string bytes = RandomBytes(random, RandomSize(random));
    const size_t offset = RandomSize(random) * (1 + random() % 2);
    const unsigned choice = random() % 5;
    if (choice == 0) {
      REQUIRE((store.RunWords({"GETSET", "k", bytes}) == std::exchange(model, bytes)));
    } else if (choice == 1) {
      REQUIRE(store.RunWords({"APPEND", "k", bytes}) == (model += bytes).size());
    } else {
      if (!bytes.empty()) {
        model.resize(std::max(model.size(), offset + bytes.size()));
        model.replace(offset, bytes.size(), bytes);
      }
      REQUIRE(store.RunWords({"SETRANGE", "k", to_string(offset), bytes}) == model.size());
    }
    const size_t first = std::min(RandomSize(random), model.size());
    const size_t size = 1 + RandomSize(random);
    REQUIRE((store.RunWords({"GETRANGE", "k", to_string(first), to_string(first + size - 1)}) ==
             model.substr(first, size)));
  }
}

TEST_CASE("every string command takes a long string for a string") {
  TestStore store;
  std::mt19937 random(1);
  const std::string value = RandomBytes(random, 70 * kPageBytes + 5);
  const std::string other = value.substr(0, value.size() - 1) + static_cast<char>(~value.back());
  store.RunWords({"MSET", "k", value, "short", "1"});
  CHECK(store.Run("TYPE k") == Simple("string"));
  CHECK(store.Run("STRLEN k") == value.size());
  CHECK(store.Run("INCR k") == Error(kNotAnInteger));
  CHECK(store.Run("INCRBYFLOAT k 1") == Error(kNotAFloat));
  CHECK((store.Run("MGET k short none k") == Array({value, "1", kNil, value})));
  CHECK((store.Run("GETEX k PX 100") == value));
  CHECK(store.RunWords({"DELIFEQ", "k", other}) == 0);
  CHECK(store.RunWords({"SET", "k", other, "IFEQ", value, "KEEPTTL"}) == kOk);
  CHECK(store.Run("PTTL k") == 100);
  CHECK((store.Run("GETDEL k") == other));
  CHECK(store.Run("SETRANGE k 20000 x") == 20'001);
  CHECK((store.Run("GETRANGE k 0 19999") == std::string(20'000, '\0')));
}

TEST_CASE("a small change to a long string logs at most a page") {
  TestStore store;
  store.RunWords({"SET", "k", std::string(40 * kPageBytes, 'a')});
  store.Run(GENERATE("APPEND k b", "SETRANGE k 100000 b", "SETRANGE k 536870911 b", "EXPIRE k 9"));
  CHECK(store.wrote());
  CHECK(store.logged_bytes() < kPageBytes + 100);
}

TEST_CASE("a string or reply that memory cannot hold is refused, and nothing changes") {
  TestStore store;
  store.Run("SETRANGE k 199999 x");
  store.LimitMessages(100'000);
  CHECK(store.Run("APPEND k y") == Error(TooLargeForMemory("string", 100'000)));
  CHECK(store.Run(GENERATE("GET k", "GETDEL k", "SET k new GET", "MGET k")) ==
        Error(TooLargeForMemory("reply", 100'000)));
  CHECK(store.Run("GETRANGE k 199999 -1") == "x");
}

}  // namespace
}  // namespace ridge::test_store
