#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <string>
#include <vector>

#include "protocol/errors.h"
#include "tests/support/test_store.h"

namespace ridge::test_store {
namespace {

// From a table of lengths. On a tie it drops the last byte of `b`.
std::string PlainLcs(const std::string& a, const std::string& b) {
  std::vector lengths(a.size() + 1, std::vector<int>(b.size() + 1));
  for (size_t i = 1; i <= a.size(); ++i) {
    for (size_t j = 1; j <= b.size(); ++j) {
      lengths[i][j] = a[i - 1] == b[j - 1] ? lengths[i - 1][j - 1] + 1
                                           : std::max(lengths[i - 1][j], lengths[i][j - 1]);
    }
  }
  std::string shared;
  for (size_t i = a.size(), j = b.size(); i > 0 && j > 0;) {
    if (a[i - 1] == b[j - 1]) {
      shared.insert(0, 1, a[--i]);
      --j;
    } else {
      --(lengths[i - 1][j] > lengths[i][j - 1] ? i : j);
    }
  }
  return shared;
}

TEST_CASE("LCS gives the subsequence, its length or its ranges") {
  TestStore store;
  store.Run("MSET a ohmytext b mynewtext");
  CHECK(store.Run("LCS a b") == "mytext");
  CHECK(store.Run("LCS a b LEN") == 6);
  const Answer text = Array({Array({4, 7}), Array({5, 8})});
  const Answer my = Array({Array({2, 3}), Array({0, 1})});
  CHECK(store.Run("LCS a b IDX MINMATCHLEN -1") == Array({"matches", Array({text, my}), "len", 6}));
  CHECK(store.Run("LCS a b IDX MINMATCHLEN 4 WITHMATCHLEN") ==
        Array({"matches", Array({Array({Array({4, 7}), Array({5, 8}), 4})}), "len", 6}));
  CHECK(store.Run("LCS a none") == "");
  CHECK(TestStore(Resp::kV3).Run("LCS a b IDX") ==
        Wire("%2\r\n$7\r\nmatches\r\n*0\r\n$3\r\nlen\r\n:0\r\n"));
  CHECK(store.Run("LCS a b MINMATCHLEN") == Error(kSyntaxError));
  CHECK(store.Run("LCS a b MINMATCHLEN x") == Error(kNotAnInteger));
  CHECK(store.Run("LCS a b IDX LEN") ==
        Error("ERR If you want both the length and indexes, please just use IDX."));
}

TEST_CASE("LCS picks the subsequence that a plain table does, whichever string is longer") {
  std::mt19937 random(1);
  TestStore store;
  for (int round = 0; round < 100; ++round) {
    const auto letter = [&] { return static_cast<char>(250 + random() % (2 + round % 20)); };
    std::string a(round == 9 ? 2 * kPageBytes + 1 : random() % 200, '\0');
    std::string b(random() % (round == 9 ? 30 : 200), '\0');
    std::ranges::generate(a, letter);
    std::ranges::generate(b, letter);
    store.RunWords({"MSET", "a", a, "b", b});
    REQUIRE(store.Run("LCS a b") == PlainLcs(a, b));
    REQUIRE(store.Run("LCS b a") == PlainLcs(b, a));
  }
}

TEST_CASE("LCS refuses what would take too long or too much memory") {
  TestStore store;
  store.Run("SETRANGE a 11583 x");
  CHECK(store.Run("LCS a a LEN") == 11'584);
  store.Run("SETRANGE b 11584 x");
  CHECK(store.Run("LCS b b LEN") ==
        Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len"));
  store.Run("SETRANGE long 16777216 x");
  store.Run("SET short x");
  CHECK(store.Run("LCS long short") == Error("ERR String too long for LCS: the limit is 16 MiB"));
  store.LimitMessages(100'000);
  CHECK(store.Run("LCS a a") == Error(TooLargeForMemory("result", 100'000)));
}

}  // namespace
}  // namespace ridge::test_store
