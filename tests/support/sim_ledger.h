#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/sim_client.h"

namespace ridge {

// Makes up writes, and knows what each key may hold after a crash: what its last acknowledged write
// left, or a later one.
class SimLedger {
 public:
  // A command to send. One client sends all those of a key.
  std::string NextWrite(const std::string& key, SimScheduler& scheduler);
  // The oldest unanswered write of `key` has succeeded.
  void Acknowledge(const std::string& key) { ++histories_.at(key).acknowledged; }

  // Reads everything through `client`, and returns what is wrong, or nothing. What it reads has
  // been served, so from then on it is all that a key may hold.
  std::string Audit(SimClient& client);

 private:
  struct State {
    std::string value = SimClient::kNil;
    std::string deadline = "-2";  // As PEXPIRETIME has it.

    bool exists() const { return value != SimClient::kNil; }
    bool operator==(const State&) const = default;
  };
  struct History {
    std::vector<State> states{State()};
    size_t acknowledged = 0;
  };

  std::map<std::string, History> histories_;
  uint64_t writes_ = 0;
};

}  // namespace ridge
