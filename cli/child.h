#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace ridge {

// Another `ridge` process, which does not outlive this one. Used by the main thread only.
class Child {
 public:
  explicit Child(std::vector<std::string> arguments) : arguments_(std::move(arguments)) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Stops it and waits.
  ~Child();

  absl::Status Start();
  void AskToStop() const;
  // If it has ended since it started: its wait status, once.
  std::optional<int> Reap();
  pid_t pid() const { return pid_; }

 private:
  std::vector<std::string> arguments_;
  pid_t pid_ = 0;  // 0 while it is not running.
};

}  // namespace ridge
