#pragma once

#include <absl/functional/function_ref.h>
#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/scratch_directory.h"

namespace ridge {

using Words = std::vector<std::string>;

// The longest that a test waits for anything. Sanitizers and busy machines are slow.
inline constexpr std::chrono::seconds kPatience{90};

// Whether `condition` comes true within kPatience.
bool Eventually(absl::FunctionRef<bool()> condition);

// The command line that runs the program under test with these arguments.
Words Ridge(Words arguments);

// A child process. It dies with this object, or with the thread that made it.
class Process {
 public:
  explicit Process(Words command, std::string_view input = "");
  ~Process();

  pid_t pid() const { return pid_; }
  // Standard output and standard error so far.
  std::string output() const;

  bool Running();
  // The exit status, or minus the signal that ended it. After kPatience it is killed.
  int Wait();
  int SignalAndWait(int signal);

 private:
  ScratchDirectory files_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

// A Ridge that serves clients. Unless the test ends it itself, it must still be running when this
// object goes, and must then exit with status 0: that is how a sanitizer's report fails the test.
class ServerProcess {
 public:
  // Adds `--port 0`.
  explicit ServerProcess(Words arguments);
  ~ServerProcess();

  Process& process() { return process_; }
  // Waits until it is ready.
  int port();
  // Waits for its log to have `text`, and returns the number that follows the last mention.
  int NumberAfter(std::string_view text);

  void Stop();
  // For a test that has sent SIGTERM itself.
  void AwaitCleanExit();
  void Kill();

 private:
  std::string_view role_;
  Process process_;
  bool ended_ = false;
};

}  // namespace ridge
