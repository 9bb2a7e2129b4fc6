#include <catch2/catch.hpp>
#include <set>
#include <sstream>
#include <string>

#include "protocol/command_table.h"
#include "tests/difference/generator.h"
#include "tests/difference/run.h"

namespace ridge::difference {
namespace {

// Debian's redis-tools has the server under this name.
constexpr char kDebianRedis[] = "redis-check-rdb";

Summary CheckAgreesWithRedis(Server& subject, const RunOptions& options) {
  std::ostringstream report;
  const Summary summary = RunEpisodes(subject, *Server::StartRedis(kDebianRedis), options, report);
  INFO(report.str());
  CHECK(summary.differences == 0);
  CHECK(summary.episodes == options.last_seed - options.first_seed + 1);
  return summary;
}

TEST_CASE("Ridge answers as Redis does") {
  CheckAgreesWithRedis(*Server::StartRidge(), {.first_seed = 61, .last_seed = 200});
}

TEST_CASE("Ridge answers as Redis does, across evictions and restarts") {
  const Summary summary =
      CheckAgreesWithRedis(*Server::StartRidge(), {.last_seed = 60, .disturb_every = 28});
  CHECK(summary.restarts > 0);
  CHECK(summary.ballasts > 0);
}

TEST_CASE("Redis agrees with itself, and accepts most commands") {
  const Summary summary =
      CheckAgreesWithRedis(*Server::StartRedis(kDebianRedis), {.last_seed = 30});
  CHECK(summary.errors * 3 < summary.commands);
}

TEST_CASE("a server that behaves differently is reported") {
  const auto subject = Server::StartRedis(kDebianRedis);
  REQUIRE(subject->connection().Run({"ACL", "SETUSER", "default", "-lset"}) == "+OK\r\n");
  std::ostringstream report;
  const Summary summary = RunEpisodes(*subject, *Server::StartRedis(kDebianRedis),
                                      {.last_seed = 3, .only_family = "lists"}, report);
  CHECK(summary.differences == 3);
  CHECK_THAT(report.str(), Catch::Contains("seed 1,") && Catch::Contains("3 in LSET"));
}

TEST_CASE("the generator covers every command that has keys") {
  std::set<std::string> generated;
  for (uint64_t seed = 1; seed <= 150; ++seed) {
    for (const Command& command : Generate(seed, {}).commands) {
      generated.insert(Lowercase(command.name));
      if (command.Word(1).size() > 20 || command.Word(1).starts_with(kTag)) continue;
      generated.insert(Lowercase(command.name + "|" + std::string(command.Word(1))));
    }
  }
  for (const CommandSpec& spec : CommandTable()) {
    if (spec.route != Route::kKeys || spec.Has(kInternal)) continue;
    INFO(spec.name);
    CHECK(generated.contains(std::string(spec.name)));
  }
}

}  // namespace
}  // namespace ridge::difference
