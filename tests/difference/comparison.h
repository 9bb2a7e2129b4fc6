#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "tests/difference/command.h"
#include "tests/difference/connection.h"
#include "tests/difference/judge.h"

namespace ridge::difference {

struct Difference {
  Command command;
  Mismatch mismatch;
  size_t position = 0;  // Among the commands that were run together.
};

// Runs one episode's commands on two servers, and stops at the first difference.
class Comparison {
 public:
  Comparison(Connection& subject, Connection& peer, int protocol, bool old_redis)
      : subject_(subject), peer_(peer), protocol_(protocol), old_redis_(old_redis) {}

  // Empties both servers.
  std::optional<Difference> Begin();
  // Puts the subject's connection back in the state that the commands so far have left.
  void Resume();
  // Scans come after all others, since they take many round trips.
  std::optional<Difference> Run(std::span<const Command> commands);

  Connection& subject() { return subject_; }
  Connection& peer() { return peer_; }
  bool old_redis() const { return old_redis_; }
  uint64_t commands() const { return commands_; }
  uint64_t errors() const { return errors_; }

 private:
  std::optional<Mismatch> Check(const Command& command, const std::string& actual,
                                std::span<const std::string> peer);

  Connection& subject_;
  Connection& peer_;
  int protocol_;
  bool old_redis_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string database_ = "0";
  uint64_t commands_ = 0;
  uint64_t errors_ = 0;
};

}  // namespace ridge::difference
