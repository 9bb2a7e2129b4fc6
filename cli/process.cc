#include "cli/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <system_error>

#include "base/file_system.h"
#include "base/thread_executor.h"

namespace ridge {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

}  // namespace

void PrepareProcess() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  NameThisThread("ridge");  // A child of `ridge local` would be "exe".
  std::signal(SIGPIPE, SIG_IGN);
  umask(S_IRWXG | S_IRWXO);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

void AvoidPreempting() {
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);
}

bool StopRequested(Duration wait) {
  const sigset_t signals = StopSignals();
  const timespec timeout{wait.count() / 1000, wait.count() % 1000 * 1'000'000};
  return sigtimedwait(&signals, nullptr, &timeout) > 0;
}

absl::StatusOr<Descriptor> LockDirectory(const std::string& directory) {
  RIDGE_RETURN_IF_ERROR(SystemFiles().CreateDirectories(directory));
  Descriptor lock(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock.valid() && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  return absl::UnavailableError(
      errno == EWOULDBLOCK
          ? fmt::format(
                "data directory {} is locked by another Ridge; stop it, or use another --dir",
                directory)
          : fmt::format("cannot lock {}: {}", directory, std::generic_category().message(errno)));
}

}  // namespace ridge
