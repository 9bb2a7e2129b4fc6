// ridge_sim: runs a range of seeds. Each job is a process, so that a seed which aborts or hangs
// ends only itself.

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <charconv>
#include <cstring>
#include <map>
#include <optional>
#include <span>

#include "base/logging.h"
#include "tests/chaos/run.h"

namespace ridge::chaos {
namespace {

constexpr uint64_t kMaxJobs = 256;
constexpr unsigned kSecondsPerSeed = 120;

struct Arguments {
  uint64_t first = 1;
  uint64_t last = 0;
  uint64_t jobs = 1;
  bool traces = false;
};

struct Job {
  uint64_t seed = 0;
  std::array<char, 512> last_error{};
  uint64_t failures = 0;
  uint64_t hash_sum = 0;
  std::pair<int64_t, uint64_t> slowest_healing;  // With its seed.
  Tally tally;
};

// In memory that the processes share.
struct Board {
  std::atomic<uint64_t> next_seed;
  std::array<Job, kMaxJobs> jobs;
};

bool ReadNumber(std::string_view text, uint64_t& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && number < UINT64_MAX / 2;
}

std::optional<Arguments> Parse(std::span<char*> words) {
  Arguments arguments;
  bool ok = true;
  for (size_t at = 1; at < words.size() && ok; ++at) {
    const std::string_view flag = words[at];
    const std::string_view value = flag != "--trace" && ++at < words.size() ? words[at] : "";
    const size_t dots = value.find("..");
    if (flag == "--seeds") {
      ok = ReadNumber(value.substr(0, dots), arguments.first) &&
           ReadNumber(value.substr(dots == value.npos ? 0 : dots + 2), arguments.last);
    } else if (flag == "--jobs") {
      ok = ReadNumber(value, arguments.jobs) && arguments.jobs >= 1 && arguments.jobs <= kMaxJobs;
    } else {
      ok = arguments.traces = flag == "--trace";
    }
  }
  return ok && arguments.first <= arguments.last ? std::optional(arguments) : std::nullopt;
}

void Work(const Arguments& arguments, Board& board, Job& job) {
  const RunOptions options{arguments.traces, [&job](std::string_view error) {
                             auto& kept = job.last_error;
                             kept[error.copy(kept.data(), kept.size() - 1)] = '\0';
                           }};
  while ((job.seed = board.next_seed++) <= arguments.last) {
    job.last_error[0] = '\0';
    alarm(kSecondsPerSeed);
    const RunResult result = RunSeed(job.seed, options);
    job.tally.Add(result.tally);
    job.hash_sum += result.trace_hash;
    job.slowest_healing = std::max(job.slowest_healing, {result.healing_ms, job.seed});
    if (result.violation.empty()) continue;
    ++job.failures;
    fmt::print("seed {}: {}\n", job.seed, result.violation);
  }
}

void RunJobs(const Arguments& arguments, Board& board) {
  std::map<pid_t, Job*> running;
  const auto start = [&](Job& job) {
    const pid_t child = fork();
    RIDGE_CHECK(child >= 0);
    running[child] = &job;
    if (child > 0) return;
    Work(arguments, board, job);
    _exit(EXIT_SUCCESS);
  };
  for (Job& job : std::span(board.jobs).first(arguments.jobs)) start(job);
  while (!running.empty()) {
    int status = 0;
    Job& job = *running.extract(wait(&status)).mapped();
    if (status == 0) continue;
    ++job.failures;
    fmt::print("seed {}: {}; the last error logged: {}\n", job.seed,
               WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "Exited", job.last_error.data());
    start(job);
  }
}

int Main(std::span<char*> words) {
  const std::optional<Arguments> arguments = Parse(words);
  if (!arguments) {
    fmt::print(stderr, "usage: ridge_sim --seeds FROM[..TO] [--jobs 1 to {}] [--trace]\n",
               kMaxJobs);
    return 2;
  }
  setlinebuf(stdout);
  void* shared =
      mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  RIDGE_CHECK(shared != MAP_FAILED);
  Board& board = *new (shared) Board{arguments->first};
  RunJobs(*arguments, board);

  Job total;
  for (const Job& job : board.jobs) {
    total.failures += job.failures;
    total.hash_sum += job.hash_sum;
    total.slowest_healing = std::max(total.slowest_healing, job.slowest_healing);
    total.tally.Add(job.tally);
  }
  for (size_t at = 0; at < kCountNames.size(); ++at) {
    fmt::print("{:12} {}\n", total.tally.counts[at], kCountNames[at]);
  }
  fmt::print("{:12} milliseconds for the slowest to heal, seed {}\n", total.slowest_healing.first,
             total.slowest_healing.second);
  fmt::print("{} of {} seeds failed; the traces hash to {:016x}\n", total.failures,
             arguments->last - arguments->first + 1, total.hash_sum);
  return total.failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace ridge::chaos

// NOLINTNEXTLINE(bugprone-exception-escape): an exception here is a broken invariant.
int main(int argc, char** argv) { return ridge::chaos::Main({argv, static_cast<size_t>(argc)}); }
