#include "cli/child.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace ridge {

Child::~Child() {
  AskToStop();
  if (pid_ != 0) waitpid(pid_, nullptr, 0);
}

absl::Status Child::Start() {
  std::string program = "ridge";
  std::vector<char*> argv = {program.data()};
  for (std::string& argument : arguments_) argv.push_back(argument.data());
  argv.push_back(nullptr);

  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0)
    return absl::UnavailableError("cannot start a node: " + std::generic_category().message(errno));
  if (child == 0) {
    // In a group of its own, so that Ctrl-C reaches the parent alone, which stops things in order.
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == parent) execv("/proc/self/exe", argv.data());
    _exit(127);
  }
  pid_ = child;
  return absl::OkStatus();
}

void Child::AskToStop() const {
  if (pid_ == 0) return;
  kill(pid_, SIGTERM);
  kill(pid_, SIGCONT);
}

std::optional<int> Child::Reap() {
  int status = 0;
  if (pid_ == 0 || waitpid(pid_, &status, WNOHANG) != pid_) return std::nullopt;
  pid_ = 0;
  return status;
}

}  // namespace ridge
