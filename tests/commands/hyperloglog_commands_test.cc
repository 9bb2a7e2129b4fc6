// The bytes, fingerprints and counts here are those of Valkey 9.1.

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <string>
#include <vector>

#include "node/types/hyperloglog.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

const Answer kCorruptHllAnswer = Error("INVALIDOBJ Corrupted HLL object detected");

Answer AddNumbered(TestStore& store, const std::string& key, int first, int end) {
  std::vector<std::string> words = {"PFADD", key};
  for (int i = first; i < end; ++i) words.push_back("element:" + std::to_string(i));
  return store.RunWords(words);
}

std::string StoredHll(TestStore& store, const std::string& key) {
  const std::string resp = store.Run("GET " + key).resp;
  const size_t start = resp.find('\n') + 1;
  return resp.substr(start, resp.size() - start - 2);
}

// FNV-1a.
uint64_t HllFingerprint(TestStore& store, const std::string& key) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const uint8_t byte : StoredHll(store, key)) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

std::string SparseHll(const std::string& runs) {
  return std::string(hll::kEmpty.substr(0, hll::kHeaderBytes)) + runs;
}

TEST_CASE("a small HyperLogLog has Valkey's bytes, and caches its count") {
  TestStore store;
  CHECK(store.Run("PFCOUNT k") == 0);
  CHECK(store.Run("PFADD k") == 1);
  CHECK(store.Run("PFADD k") == 0);
  CHECK(store.Run("GET k") == SparseHll("\x7f\xff"));
  store.Run("PEXPIRE k 50");
  CHECK(store.Run("PFADD k a b c") == 1);
  CHECK(store.Run("GET k") == SparseHll("`\xf3\x80P\xb1\x84K\xfb\x80"
                                        "BZ"));
  CHECK(store.Run("PFCOUNT k") == 3);
  CHECK(store.Run("GETRANGE k 8 15") == std::string("\3\0\0\0\0\0\0\0", 8));
  store.Run(GENERATE("PFCOUNT k", "PFADD k b"));
  CHECK_FALSE(store.wrote());
  CHECK(store.Run("PFADD k d") == 1);
  CHECK(store.Run("GETRANGE k 8 15") == std::string("\3\0\0\0\0\0\0\x80", 8));
  CHECK(store.Run("PTTL k") == 50);
}

TEST_CASE("a HyperLogLog keeps Valkey's bytes and counts as it becomes dense") {
  struct Stage {
    int elements;
    int count;
    uint64_t fingerprint;
  };
  TestStore store;
  int added = 0;
  for (const Stage stage :
       {Stage{100, 99, 0x33e4e4e6be9ec79}, Stage{1600, 1604, 0x7a7816c0a209ef12},
        Stage{1700, 1706, 0xdd2eb243893d69db}, Stage{20'000, 19'986, 0x73d1f56db36cfbff}}) {
    CHECK(AddNumbered(store, "k", added, stage.elements) == 1);
    added = stage.elements;
    CHECK(store.Run("PFCOUNT k") == stage.count);
    CHECK(HllFingerprint(store, "k") == stage.fingerprint);
  }
  CHECK(AddNumbered(store, "k", 0, 100) == 0);
  CHECK_FALSE(store.wrote());
  while (AddNumbered(store, "k", added, added + 1) == 0) ++added;
  CHECK(store.logged_bytes() < 40);
}

TEST_CASE("a merge has Valkey's bytes, whether it stays sparse or not") {
  const auto [first, end, count, fingerprint] = GENERATE(table<int, int, int, uint64_t>({
      {300, 1000, 997, 0xf28a9d93d3164c9},
      {900, 2200, 1817, 0xe1cef8f9e205ce27},
      {0, 5000, 5005, 0x71b59976ab1aa332},
  }));
  TestStore store;
  AddNumbered(store, "a", 0, 500);
  AddNumbered(store, "b", first, end);
  CHECK(store.Run("PFCOUNT a none b") == count);
  CHECK_FALSE(store.wrote());
  CHECK(store.Run("PFMERGE a none b") == kOk);
  CHECK(HllFingerprint(store, "a") == fingerprint);
  CHECK(store.Run("PFMERGE a b") == kOk);
  CHECK_FALSE(store.wrote());
  CHECK(store.Run("PFCOUNT a") == count);
}

TEST_CASE("registers hold the highest rank they were given, sparse or dense") {
  std::mt19937 random(1);
  const size_t spread = GENERATE(as<size_t>(), 300, hll::kRegisters);
  std::string value(hll::kEmpty);
  std::vector<uint8_t> model(hll::kRegisters);
  for (int step = 1; step <= 1500; ++step) {
    const size_t index = hll::kRegisters - 1 - random() % spread;
    const auto rank = static_cast<uint8_t>(step == 1400 ? 33 : 1 + random() % 3);
    REQUIRE(hll::Raise(value, {index, rank}) ==
            (rank > model[index] ? hll::Raised::kYes : hll::Raised::kNo));
    REQUIRE(hll::IsDense(value) == (step >= 1400));
    model[index] = std::max(model[index], rank);
  }
  std::string packed(hll::kDenseBytes - hll::kHeaderBytes, '\0');
  for (size_t bit = 0; bit < hll::kRegisters * 6; ++bit) {
    packed[bit / 8] |= static_cast<char>((model[bit / 6] >> bit % 6 & 1) << bit % 8);
  }
  CHECK((value.substr(hll::kHeaderBytes) == packed));
}

TEST_CASE("a sparse HyperLogLog of several pages works") {
  TestStore store;
  std::string runs;
  for (size_t i = 0; i < hll::kRegisters; ++i) runs.append("\x40\0", 2);
  store.RunWords({"SET", "k", SparseHll(runs)});
  CHECK(store.Run("PFCOUNT k") == 0);
  CHECK(store.Run("PFADD k a b c") == 1);
  CHECK(store.Run("PFCOUNT k") == 3);
  store.RunWords({"SET", "k", SparseHll(runs + runs)});
  CHECK(store.Run(GENERATE("PFCOUNT k", "PFADD k a", "PFMERGE k")) == kCorruptHllAnswer);
}

TEST_CASE("a string that is no HyperLogLog is refused and left alone") {
  TestStore store;
  const std::string command = GENERATE("PFADD k a", "PFCOUNT k", "PFCOUNT j k", "PFMERGE j k");
  for (const std::string& value :
       {std::string(), std::string("HYLL\1"), "HYLL" + std::string(99, '\0'),
        "HYLL" + std::string(99, '\2'), std::string(40'000, 'x')}) {
    store.RunWords({"SET", "k", value});
    CHECK(store.Run(command) == Error("WRONGTYPE Key is not a valid HyperLogLog string value."));
    CHECK_FALSE(store.wrote());
  }
  for (const std::string runs : {"", "\x7f", "\x80\x3f"}) {
    store.RunWords({"SET", "k", SparseHll(runs)});
    CHECK(store.Run(command) == kCorruptHllAnswer);
    CHECK_FALSE(store.wrote());
  }
}

TEST_CASE("damaged registers give an answer or an error, and an error changes nothing") {
  std::mt19937 random(1);
  TestStore store;
  AddNumbered(store, "sound", 0, GENERATE(20, 1650, 3000));
  const std::string sound = StoredHll(store, "sound");
  for (int round = 0; round < 20; ++round) {
    std::string value = sound;
    value[hll::kHeaderBytes + random() % (value.size() - hll::kHeaderBytes)] ^= 1 << random() % 8;
    store.RunWords({"SET", "k", value});
    const Answer answer =
        round % 2 == 0 ? AddNumbered(store, "k", 5000, 5100) : store.Run("PFCOUNT k");
    CHECK((answer == kCorruptHllAnswer ? !store.wrote() : answer.resp.starts_with(':')));
  }
  store.RunWords({"SET", "k", "HYLL" + std::string(4, '\0') + std::string(8 + 12'288, '\xff')});
  CHECK(store.Run("PFCOUNT k") == INT64_MIN);
}

}  // namespace
}  // namespace ridge::test_store
