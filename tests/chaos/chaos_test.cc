#include <catch2/catch.hpp>

#include "tests/chaos/history.h"
#include "tests/chaos/run.h"

namespace ridge::chaos {
namespace {

using Catch::Contains;
using Outcome = Operation::Outcome;

constexpr uint64_t kSeeds = 250;

// A failure replays with: ridge_sim --seeds SEED --trace
Tally RunSoundly(uint64_t seed) {
  const RunResult result = RunSeed(seed);
  CAPTURE(seed);
  CHECK_THAT(result.violation, Catch::Equals(""));
  return result.tally;
}

TEST_CASE("under every kind of fault, clients see one copy and the cluster heals") {
  Tally tally;
  for (uint64_t seed = 1; seed <= kSeeds; ++seed) tally.Add(RunSoundly(seed));
  for (size_t at = 0; at < kCountNames.size(); ++at) {
    CAPTURE(kCountNames[at]);
    CHECK(tally.counts[at] > 0);
  }
}

// A seed's run changes with the code, so scenario_test.cc has each of these spelled out too.
TEST_CASE("the seeds that have found a bug stay sound") {
  RunSoundly(GENERATE(
      // Of two copies, the primary hands over to one that has just died and lost its disk.
      364, 6477,
      // A copy meets damage in the middle of its replay, and is then told of a commit.
      9506));
}

TEST_CASE("a seed gives the same run every time, and another seed another") {
  const uint64_t seed = GENERATE(range(1, 9));
  const uint64_t hash = RunSeed(seed).trace_hash;
  CHECK(RunSeed(seed + 100).trace_hash != hash);
  CHECK(RunSeed(seed).trace_hash == hash);
}

// Operations that follow each other without overlap, on keys of one slot.
struct Transcript {
  enum : size_t { kCounter, kText, kRegister };

  void Add(size_t key, bool writes, const std::string& reply, int connection) {
    const size_t position = history.operations.size();
    Outcome outcome = reply == "-TRYAGAIN" ? Outcome::kNotApplied : Outcome::kDone;
    if (reply == "-UNCERTAIN") outcome = Outcome::kUnknown;
    history.operations.push_back({key, connection, writes, History::ValueFor(position, 0),
                                  2 * position, 2 * position + 1, outcome, reply});
  }
  void Write(size_t key, const std::string& reply, int connection = 1) {
    Add(key, true, reply, connection);
  }
  void Read(size_t key, const std::string& reply, int connection = 2) {
    Add(key, false, reply, connection);
  }
  void Check() const { CheckHistory(history); }

  History history{{{"counter", KeyKind::kCounter, 0},
                   {"text", KeyKind::kText, 0},
                   {"register", KeyKind::kRegister, 0}}};
};

TEST_CASE_METHOD(Transcript, "the check finds a stale read, unless it overlaps the write") {
  Write(kRegister, "(nil)");
  Write(kRegister, "<0>");
  Read(kRegister, "<0>");
  CHECK_THROWS_WITH(Check(), Contains("not linearizable"));
  history.operations[1].answered = 100;
  CHECK_NOTHROW(Check());
}

TEST_CASE_METHOD(Transcript, "the check finds a lost write") {
  const size_t key = GENERATE(kCounter, kText, kRegister);
  const std::string first = std::array{"1", "3", "(nil)"}[key];
  Write(key, first);
  Write(key, first);
  Read(key, key == kCounter ? "1" : "<1>");
  CHECK_THROWS_WITH(Check(), Contains("lost"));
}

TEST_CASE_METHOD(Transcript, "the check lets an uncertain increment count once, and no other") {
  Write(kCounter, "-TRYAGAIN");
  Write(kCounter, "-UNCERTAIN");
  Read(kCounter, "(nil)");
  Write(kCounter, "2", 3);
  CHECK_NOTHROW(Check());
  Read(kCounter, "3");
  CHECK_THROWS_WITH(Check(), Contains("counts too much"));
}

TEST_CASE_METHOD(Transcript, "the check finds a write applied twice, or after TRYAGAIN") {
  const auto [reply, text, complaint] = GENERATE(table<std::string, std::string, std::string>(
      {{"-UNCERTAIN", "<0><0>", "twice"}, {"-TRYAGAIN", "<0>", "all the same"}}));
  Write(kText, reply);
  Read(kText, text);
  CHECK_THROWS_WITH(Check(), Contains(complaint));
}

TEST_CASE_METHOD(Transcript, "the check finds an uncertain write after its client's next") {
  const int next_from = GENERATE(1, 3);
  Write(kText, "-UNCERTAIN");
  Write(kCounter, "1", next_from);
  Read(kText, "(nil)");
  Read(kText, "<0>");
  if (next_from == 1) CHECK_THROWS_WITH(Check(), Contains("not linearizable"));
  if (next_from != 1) CHECK_NOTHROW(Check());
}

TEST_CASE_METHOD(Transcript, "the check finds a pipeline that ran out of order") {
  Write(kCounter, "2");
  Write(kCounter, "1");
  history.operations[0].answered = 100;
  CHECK_THROWS_WITH(Check(), Contains("out of order"));
}

}  // namespace
}  // namespace ridge::chaos
