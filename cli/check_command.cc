#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include <csignal>
#include <cstdio>
#include <system_error>

#include "base/descriptor.h"
#include "cli/commands.h"
#include "node/check/check_directory.h"
#include "node/store/rocks_store.h"

namespace ridge {
namespace {

// Findings go to standard output. Progress goes to standard error: one line that is redrawn on a
// terminal, and otherwise a line now and then.
class Console final : public CheckReport {
 public:
  void Show(std::string_view finding) override {
    EraseProgress();
    fmt::print("{}\n", finding);
    std::fflush(stdout);
  }

  void Progress(std::string_view step) override {
    const Instant now = SystemClock().Now();
    if (now < next_progress_) return;
    next_progress_ = now + (terminal_ ? Duration(100) : Duration(2000));
    if (!terminal_) return fmt::print(stderr, "checking {}\n", step);
    // A line that wraps could not be redrawn. Its end says the most.
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const std::string line = fmt::format("checking {}", step);
    const size_t width = window.ws_col > 0 ? window.ws_col - 1 : line.size();
    EraseProgress();
    fmt::print(stderr, "{}", line.substr(line.size() - std::min(line.size(), width)));
  }

  void EraseProgress() const {
    if (terminal_) fmt::print(stderr, "\r\x1b[K");
  }

 private:
  const bool terminal_ = isatty(STDERR_FILENO) == 1;
  Instant next_progress_;
};

// Keeps nodes out, but not other checks.
absl::StatusOr<Descriptor> LockForReading(const std::string& directory) {
  Descriptor lock(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock.valid() && flock(lock.get(), LOCK_SH | LOCK_NB) == 0) return lock;
  return absl::UnavailableError(
      errno == EWOULDBLOCK
          ? fmt::format("{} is locked by a running Ridge; stop it first", directory)
          : fmt::format("cannot open {}: {}", directory, std::generic_category().message(errno)));
}

}  // namespace

absl::Status Run(const CheckOptions& options) {
  // There is nothing to finish, so a signal may end the process at once.
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);

  std::vector<Descriptor> locks(1);
  RIDGE_ASSIGN_OR_RETURN(locks.back(), LockForReading(options.dir));
  RIDGE_ASSIGN_OR_RETURN(const CheckScope scope, FindScope(SystemFiles(), options.dir));
  for (const std::string& node : scope.nodes) {
    RIDGE_ASSIGN_OR_RETURN(locks.emplace_back(), LockForReading(node));
  }

  Console console;
  const auto open_stores = [](const std::string& folder) {
    return MakeRocksStores(folder, {.read_only = true});
  };
  const absl::Status status = RunCheck(SystemFiles(), scope, open_stores, console);
  console.EraseProgress();
  RIDGE_RETURN_IF_ERROR(status);

  const CheckReport::Totals& totals = console.totals;
  fmt::print("checked {} stores with {} keys, and {} log segments with {} entries\n", totals.stores,
             totals.keys, totals.segments, totals.entries);
  if (scope.map.empty()) fmt::print("the map is not in {}, and was not checked\n", options.dir);
  if (totals.findings == 0) fmt::print("no damage found\n");
  std::fflush(stdout);
  if (totals.findings == 0) return absl::OkStatus();
  return absl::DataLossError(fmt::format("{} is damaged: {} finding{}; restore it from a backup",
                                         options.dir, totals.findings,
                                         totals.findings == 1 ? "" : "s"));
}

}  // namespace ridge
