#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <thread>

#include "base/descriptor.h"
#include "base/file_system.h"

namespace ridge {
namespace {

Words OnFreePort(Words arguments) {
  arguments.insert(arguments.end(), {"--port", "0"});
  return arguments;
}

}  // namespace

bool Eventually(absl::FunctionRef<bool()> condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

Words Ridge(Words arguments) {
  arguments.insert(arguments.begin(), RIDGE_PROGRAM);
  return arguments;
}

Process::Process(Words command, std::string_view input) {
  files_.Put("in", input);
  const Descriptor in(open((files_ / "in").c_str(), O_RDONLY | O_CLOEXEC));
  const Descriptor out(
      open((files_ / "out").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);

  const pid_t parent = getpid();
  pid_ = fork();
  RIDGE_CHECK(pid_ >= 0);
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(in.get(), STDIN_FILENO);
  dup2(out.get(), STDOUT_FILENO);
  dup2(out.get(), STDERR_FILENO);
  if (getppid() == parent) execvp(argv.front(), argv.data());
  perror(argv.front());
  _exit(127);
}

Process::~Process() { SignalAndWait(SIGKILL); }

std::string Process::output() const { return SystemFiles().Read(files_ / "out").value_or(""); }

bool Process::Running() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }
  return !status_;
}

int Process::Wait() {
  return Eventually([&] { return !Running(); }) ? *status_ : SignalAndWait(SIGKILL);
}

int Process::SignalAndWait(int signal) {
  if (Running()) kill(pid_, signal);
  return Wait();
}

ServerProcess::ServerProcess(Words arguments)
    : role_(arguments.front() == "node" ? "node" : "proxy"),
      process_(Ridge(OnFreePort(std::move(arguments)))) {}

ServerProcess::~ServerProcess() {
  if (std::uncaught_exceptions() > 0) WARN(process_.output());
  if (!ended_) Stop();
}

int ServerProcess::NumberAfter(std::string_view text) {
  std::string log;
  size_t at = std::string::npos;
  Eventually([&] {
    const bool running = process_.Running();
    log = process_.output();
    log.resize(log.rfind('\n') + 1);
    at = log.rfind(text);
    return at != std::string::npos || !running;
  });
  if (at == std::string::npos) FAIL("the log lacks \"" << text << "\"");
  return std::stoi(log.substr(at + text.size()));
}

int ServerProcess::port() {
  // The nodes of `ridge local` say in the same log that they are ready.
  return NumberAfter(fmt::format("[{}] info: {} is ready on 127.0.0.1:", process_.pid(), role_));
}

void ServerProcess::Stop() {
  CHECK(process_.Running());
  process_.SignalAndWait(SIGTERM);
  AwaitCleanExit();
}

void ServerProcess::AwaitCleanExit() {
  ended_ = true;
  const int status = process_.Wait();
  const std::string log = process_.output();
  INFO(log);
  CHECK(status == 0);
  // The nodes of `ridge local` share its log, but not its exit status.
  CHECK(log.find("Sanitizer") == std::string::npos);
}

void ServerProcess::Kill() {
  ended_ = true;
  const int status = process_.SignalAndWait(SIGKILL);
  INFO(process_.output());
  CHECK(status == -SIGKILL);
}

}  // namespace ridge
