#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tests/difference/connection.h"
#include "tests/support/process.h"
#include "tests/support/scratch_directory.h"

namespace ridge::difference {

// One side of the comparison. If it cannot be started or reached, its connection is not open.
class Server {
 public:
  // A Redis or Valkey. `program` is a path, or a name on PATH.
  static std::unique_ptr<Server> StartRedis(const std::string& program);
  static std::unique_ptr<Server> StartRidge();
  // Whatever listens on this loopback port.
  static std::unique_ptr<Server> Attach(int port);

  Connection& connection() { return connection_; }
  bool IsOwnRidge() const { return own_ridge_; }
  // The end of its log.
  std::string LastWords() const;
  // Returns false unless a process started here is still running and then exits cleanly.
  bool Stop();

  // These are for a Ridge started here. Each leaves the connection's state undefined.
  void KillAndRestart();
  void RestartEmpty();
  // Writes more than memory and the log hold, and deletes it: older keys are cut and evicted.
  bool PushBallast();

 private:
  ScratchDirectory files_;
  std::optional<Process> process_;
  Connection connection_;
  bool own_ridge_ = false;
};

}  // namespace ridge::difference
