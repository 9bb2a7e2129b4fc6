#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <set>

#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

TEST_CASE("SCAN never skips a key that is there throughout") {
  const std::string prefix = GENERATE("spread:", "{one-slot}:");
  const uint64_t seed = GENERATE(1U, 2U, 3U);
  CAPTURE(prefix, seed);
  SimCluster cluster({.seed = seed, .plan = {1, 1, 3}, .max_dirty_bytes = 1024});
  SimScheduler& scheduler = cluster.scheduler();
  Must(cluster.Start());
  // Keys with even numbers stay. Those between them come and go.
  constexpr int kKeys = 1200;
  std::set<std::string> unseen;
  std::vector<std::string> fill;
  for (int number = 0; number < kKeys; ++number) {
    fill.push_back(fmt::format("SET {}{} value", prefix, number));
    if (number % 2 == 0) unseen.insert(prefix + std::to_string(number));
  }
  SimClient(cluster).CallAll(fill);

  std::string cursor = "0";
  int steps = 0;
  do {
    REQUIRE(++steps < 500);
    SimClient churner(cluster);
    std::vector<std::string> churn;
    for (int count = 0; count < 10; ++count) {
      const uint64_t number = scheduler.Below(kKeys);
      churn.push_back(number % 2 == 1 && scheduler.OneIn(2)
                          ? fmt::format("DEL {}{}", prefix, number)
                          : fmt::format("SET {}{} changed", prefix, number));
    }
    churner.SendAll(churn);
    const std::vector<std::string> reply = WordsOf(
        SimClient(cluster).Call(fmt::format("SCAN {} COUNT {}", cursor, 1 + scheduler.Below(40))));
    cursor = reply.front();
    for (const std::string& key : reply) unseen.erase(key);
    if (steps == 3 || steps == 7) {
      cluster.CrashAll(Loss::kTear);
      Must(cluster.Start());
    }
  } while (cursor != "0");
  CHECK(steps > 10);
  CAPTURE(unseen);
  CHECK(unseen.empty());
}

}  // namespace
}  // namespace ridge
