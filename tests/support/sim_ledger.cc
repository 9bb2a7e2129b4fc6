#include "tests/support/sim_ledger.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridge {

std::string SimLedger::NextWrite(const std::string& key, SimScheduler& scheduler) {
  std::vector<State>& states = histories_[key].states;
  const State before = states.back();
  const uint64_t serial = ++writes_;
  // Some span several blocks, so that a frame can be torn in its middle.
  const std::string value = fmt::format(
      "v{}{}", serial, std::string(scheduler.Below(scheduler.OneIn(10) ? 9000 : 99), '.'));
  const std::string deadline = std::to_string(scheduler.WallTime() + 1'000'000 + serial);
  const uint64_t choice = scheduler.Below(8);
  if (choice == 0) {
    states.emplace_back();
    return "DEL " + key;
  }
  if (choice == 1) {
    states.push_back({value, deadline});
    return fmt::format("SET {} {} PXAT {}", key, value, deadline);
  }
  if (choice == 2 && before.exists()) {
    states.push_back({before.value, deadline});
    return fmt::format("PEXPIREAT {} {}", key, deadline);
  }
  if (choice <= 4 && before.exists()) {
    states.push_back({before.value + value, before.deadline});
    return fmt::format("APPEND {} {}", key, value);
  }
  states.push_back({value, "-1"});
  return fmt::format("SET {} {}", key, value);
}

std::string SimLedger::Audit(SimClient& client) {
  std::vector<std::string> commands{"DBSIZE"};
  for (const auto& [key, history] : histories_) {
    commands.push_back("GET " + key);
    commands.push_back("PEXPIRETIME " + key);
  }
  const std::vector<std::string> replies = client.CallAll(commands);
  size_t at = 1;
  int keys = 0;
  for (auto& [key, history] : histories_) {
    const State found{replies[at], replies[at + 1]};
    at += 2;
    const auto begin = history.states.begin();
    const auto end = history.states.end();
    if (std::find(begin + history.acknowledged, end, found) == end) {
      return fmt::format("{}: {} holds {:.60} with deadline {}",
                         std::find(begin, end, found) == end ? "never written" : "lost write", key,
                         found.value, found.deadline);
    }
    keys += found.exists() ? 1 : 0;
    history = {.states = {found}};
  }
  if (replies[0] == std::to_string(keys)) return "";
  return fmt::format("DBSIZE is {}, but {} keys exist", replies[0], keys);
}

}  // namespace ridge
