// ridge_diff: sends the same generated commands to Ridge and to a Redis or Valkey.

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <optional>
#include <span>

#include "protocol/numbers.h"
#include "tests/difference/command_rules.h"
#include "tests/difference/run.h"

namespace ridge::difference {
namespace {

constexpr std::string_view kUsage = R"(usage: ridge_diff --seeds FROM[..TO] | --commands N [options]
  --peer PATH    the Redis or Valkey server to compare with (default: redis-check-rdb)
  --only FAMILY  {}
  --disturb N    also push ballast through Ridge, or restart it, at every Nth seed
  --port N       test the server on this loopback port, ERASING ITS DATA, instead of a new Ridge
)";

struct Arguments {
  RunOptions run;
  std::string peer = "redis-check-rdb";
  uint64_t port = 0;
};

bool ReadPositive(std::string_view text, uint64_t& number) {
  number = std::max<int64_t>(ParseInteger(text).value_or(0), 0);
  return number > 0;
}

bool ReadFlag(std::string_view flag, std::string_view value, Arguments& arguments) {
  RunOptions& run = arguments.run;
  if (flag == "--seeds") {
    const size_t dots = value.find("..");
    return ReadPositive(value.substr(0, dots), run.first_seed) &&
           ReadPositive(value.substr(dots == value.npos ? 0 : dots + 2), run.last_seed) &&
           run.first_seed <= run.last_seed;
  }
  if (flag == "--commands") return ReadPositive(value, run.commands);
  if (flag == "--disturb") return ReadPositive(value, run.disturb_every);
  if (flag == "--port") return ReadPositive(value, arguments.port) && arguments.port <= UINT16_MAX;
  if (flag == "--only") {
    run.only_family = value;
    return std::ranges::count(kFamilies, value) == 1;
  }
  arguments.peer = value;
  return flag == "--peer" && !value.empty();
}

std::optional<Arguments> ReadArguments(std::span<char*> words) {
  Arguments arguments;
  for (size_t at = 1; at < words.size(); at += 2) {
    if (at + 1 == words.size() || !ReadFlag(words[at], words[at + 1], arguments)) return {};
  }
  const RunOptions endless;
  const bool ends =
      arguments.run.last_seed != endless.last_seed || arguments.run.commands != endless.commands;
  return ends ? std::optional(arguments) : std::nullopt;
}

int Main(std::span<char*> words) {
  const std::optional<Arguments> arguments = ReadArguments(words);
  if (!arguments) {
    fmt::print(stderr, kUsage, fmt::join(kFamilies, " "));
    return 2;
  }
  const auto peer = Server::StartRedis(arguments->peer);
  const auto subject =
      arguments->port != 0 ? Server::Attach(arguments->port) : Server::StartRidge();
  const Summary summary = RunEpisodes(*subject, *peer, arguments->run, std::cout);
  std::cout << fmt::format(
      "{} commands in {} episodes, {:.1f}% answered with an error; {} restarts, {} ballasts; "
      "{} differences\n",
      summary.commands, summary.episodes,
      100.0 * summary.errors / std::max<uint64_t>(summary.commands, 1), summary.restarts,
      summary.ballasts, summary.differences);
  return summary.differences == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace ridge::difference

// NOLINTNEXTLINE(bugprone-exception-escape): an exception here is a broken invariant.
int main(int argc, char** argv) {
  return ridge::difference::Main({argv, static_cast<size_t>(argc)});
}
