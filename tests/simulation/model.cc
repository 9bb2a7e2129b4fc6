#include "tests/simulation/model.h"

#include <fmt/format.h>

#include "base/logging.h"
#include "tests/support/sim_client.h"

namespace ridge {

std::string Model::Run(const std::string& command, UnixMs now) {
  std::erase_if(items_, [&](const auto& each) { return each.second.deadline.value_or(now) < now; });
  const std::vector<std::string> words = WordsOf(command);
  const std::string& name = words[0];
  std::vector<std::string> listed;
  if (name == "FLUSHDB") {
    items_.clear();
    return "OK";
  }
  if (name == "DBSIZE") return std::to_string(items_.size());
  if (name == "KEYS") {
    for (const auto& [key, item] : items_) listed.push_back(key);
  } else if (name == "MGET") {
    for (size_t at = 1; at < words.size(); ++at)
      listed.push_back(RunOnKey({"GET", words[at]}, now));
  } else {
    return RunOnKey(words, now);
  }
  return fmt::format("{}", fmt::join(listed, " "));
}

std::string Model::RunOnKey(const std::vector<std::string>& words, UnixMs now) {
  const std::string& name = words[0];
  const std::string& key = words[1];
  if (name == "SET") {
    items_[key] = {words[2]};
    if (words.size() > 3) items_[key].deadline = now + std::stoll(words[4]);
    return "OK";
  }
  if (name == "APPEND") return std::to_string((items_[key].value += words[2]).size());
  if (name == "DEL") return std::to_string(items_.erase(key));
  if (name == "INCR") {
    std::string& value = items_.try_emplace(key, Item{"0"}).first->second.value;
    if (value.find('x') != std::string::npos) return "-ERR value is not an integer or out of range";
    return value = std::to_string(std::stoll(value) + 1);
  }

  const auto found = items_.find(key);
  const bool exists = found != items_.end();
  if (name == "GET") return exists ? found->second.value : SimClient::kNil;
  if (name == "PEXPIRETIME")
    return std::to_string(exists ? found->second.deadline.value_or(-1) : -2);
  if (!exists) return "0";
  if (name == "PERSIST") return std::exchange(found->second.deadline, std::nullopt) ? "1" : "0";
  RIDGE_CHECK(name == "PEXPIRE");
  found->second.deadline = now + std::stoll(words[2]);
  return "1";
}

}  // namespace ridge
