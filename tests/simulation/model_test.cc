#include "tests/simulation/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <catch2/catch.hpp>

#include "node/keyspace/pages.h"
#include "tests/support/sim_client.h"
#include "tests/support/status_checks.h"

namespace ridge {
namespace {

// Each client has a database to itself, so its replies do not depend on the others' timing.
constexpr int kClients = 3;

class ModelRun {
 public:
  explicit ModelRun(const SimOptions& options) : cluster_(options) { Start(); }

  void Round() {
    std::array<std::vector<std::string>, kClients> pipelines;
    for (int number = 0; number < kClients; ++number) {
      pipelines[number].resize(1 + scheduler_.Below(20));
      for (std::string& command : pipelines[number]) command = RandomCommand();
      clients_[number].SendAll(pipelines[number]);
    }
    // Loads that are slow enough for cuts to overtake them, or the reverse.
    if (scheduler_.OneIn(3)) {
      SimNode& node = cluster_.node(scheduler_.Below(cluster_.size()));
      const SimThread thread = scheduler_.OneIn(2) ? SimThread::kLoad : SimThread::kCut;
      node.Hold(thread, true);
      scheduler_.RunFor(Duration(scheduler_.Below(150)));
      node.Hold(thread, false);
    }
    for (int number = 0; number < kClients; ++number) {
      for (const std::string& command : pipelines[number]) Compare(number, command);
    }
    Disturb();
  }

 private:
  void Start() {
    Must(cluster_.Start());
    clients_.clear();
    for (int number = 0; number < kClients; ++number) {
      clients_.emplace_back(cluster_, number % cluster_.size())
          .Call(fmt::format("SELECT {}", number * 7));
    }
  }

  std::string RandomKey() {
    return fmt::format("{}{}", scheduler_.OneIn(3) ? "{tag}" : "key", scheduler_.Below(12));
  }

  std::string RandomCommand() {
    if (scheduler_.OneIn(250)) return "FLUSHDB";
    const std::string key = RandomKey();
    const std::string other = RandomKey();
    const uint64_t number = 1 + scheduler_.Below(1000);
    if (scheduler_.OneIn(40)) {
      // Long enough to be paged, at once or after an APPEND.
      const std::string bytes(kPageBytes - 3 + scheduler_.Below(3) * 9000, 'a' + number % 26);
      return fmt::format("{} {} x{}", scheduler_.OneIn(2) ? "SET" : "APPEND", key, bytes);
    }
    const std::array<std::string, 14> choices = {
        fmt::format("SET {} {}", key, number),
        fmt::format("SET {} {} PX {}", key, number, number),
        fmt::format("APPEND {} x{}", key, number),
        fmt::format("PEXPIRE {} {}", key, number),
        fmt::format("MGET {} {} {}", key, other, key),
        "INCR " + key,
        "INCR " + other,
        "DEL " + key,
        "GET " + key,
        "GET " + other,
        "PERSIST " + key,
        "PEXPIRETIME " + key,
        scheduler_.OneIn(4) ? "KEYS *" : "INCR " + key,
        counts_settled_ ? "DBSIZE" : "GET " + key};
    return choices[scheduler_.Below(choices.size())];
  }

  void Compare(int number, const std::string& command) {
    CAPTURE(number, command);
    REQUIRE(clients_[number].Receive() == models_[number].Run(command, scheduler_.WallTime()));
  }

  void Disturb() {
    if (scheduler_.OneIn(5)) {
      scheduler_.MoveWallClock(Duration(scheduler_.Below(300)));
      counts_settled_ = false;
    }
    if (scheduler_.OneIn(60)) {
      REQUIRE(clients_[0].Call("FLUSHALL") == "OK");
      models_ = {};
    }
    if (scheduler_.OneIn(6)) {
      scheduler_.RunFor(Duration(scheduler_.Below(200)));
      const Loss loss = scheduler_.OneIn(2) ? Loss::kTear : Loss::kNone;
      cluster_.CrashAll(loss);
      cluster_.options().workers = 1 + scheduler_.Below(3);
      Start();
    }
    if (!counts_settled_ && scheduler_.OneIn(3)) {
      for (int number = 0; number < kClients; ++number) {
        clients_[number].Await("DBSIZE", models_[number].Run("DBSIZE", scheduler_.WallTime()));
      }
      counts_settled_ = true;
    }
  }

  SimCluster cluster_;
  SimScheduler& scheduler_ = cluster_.scheduler();
  std::deque<SimClient> clients_;
  std::array<Model, kClients> models_;
  // DBSIZE counts an expired key until it is reclaimed.
  bool counts_settled_ = true;
};

TEST_CASE("random pipelines agree with a plain model across cuts, evictions and restarts") {
  const uint64_t seed = GENERATE(range(1, 7));
  ModelRun run({.seed = seed,
                .plan = seed % 3 == 0 ? kThreeCopies : ClusterPlan{1, 1, 3},
                .max_dirty_bytes = seed % 2 == 0 ? 0U : 512U,
                .max_cache_bytes = seed <= 3 ? 0 : SIZE_MAX});
  for (int round = 0; round < 30; ++round) {
    CAPTURE(seed, round);
    run.Round();
  }
}

}  // namespace
}  // namespace ridge
