#include <sys/wait.h>

#include <csignal>
#include <deque>
#include <filesystem>

#include "base/logging.h"
#include "cli/child.h"
#include "cli/commands.h"
#include "cli/process.h"
#include "cli/server.h"
#include "cluster/file_map_store.h"

namespace ridge {
namespace {

constexpr Duration kRestartAfter{1000};

// A node that is started again when it is killed or stopped. One that fails by itself has said
// why, and would only fail again.
class LocalNode {
 public:
  LocalNode(const LocalOptions& options, const std::string& map_url, int number)
      : name_(fmt::format("n{}", number)),
        process_({"node",
                  "--dir",
                  options.dir + "/" + name_,
                  "--port",
                  "0",
                  "--map",
                  map_url,
                  "--name",
                  name_,
                  "--peer-port",
                  "0",
                  "--expect",
                  std::to_string(options.plan.expect),
                  "--copies",
                  std::to_string(options.plan.copies),
                  "--shards",
                  std::to_string(options.plan.shards),
                  "--threads",
                  std::to_string(options.front.threads),
                  "--memory",
                  std::to_string(options.front.memory_bytes)}) {}

  absl::Status KeepRunning() {
    const Instant now = SystemClock().Now();
    if (const std::optional<int> status = process_.Reap()) {
      if (*status != 0 && !(WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL)) {
        return absl::UnavailableError(
            fmt::format("node {} has failed; see its last lines above", name_));
      }
      start_at_ = now + kRestartAfter;
    }
    if (process_.pid() != 0 || now < start_at_) return absl::OkStatus();
    RIDGE_RETURN_IF_ERROR(process_.Start());
    Log(Severity::kInfo, "started node {} as process {}", name_, process_.pid());
    return absl::OkStatus();
  }

  void AskToStop() const { process_.AskToStop(); }

 private:
  const std::string name_;
  Child process_;
  Instant start_at_;
};

}  // namespace

absl::Status Run(const LocalOptions& options) {
  RIDGE_ASSIGN_OR_RETURN(const Descriptor lock, LockDirectory(options.dir));
  RIDGE_ASSIGN_OR_RETURN(TcpListener clients, ListenForClients(options.front));
  if (std::filesystem::exists(options.dir + "/identity")) {
    return absl::FailedPreconditionError(
        options.dir + " holds a node's data, not a cluster's; use another --dir");
  }
  const auto map_store =
      MakeFileMapStore(SystemFiles(), std::filesystem::absolute(options.dir) / "map");

  std::deque<LocalNode> nodes;
  for (int number = 1; number <= options.plan.expect; ++number)
    nodes.emplace_back(options, map_store->url(), number);
  const auto keep_running = [&] {
    absl::Status status;
    for (LocalNode& node : nodes) status.Update(node.KeepRunning());
    return status;
  };
  MemoryBudget memory(options.front.memory_bytes);
  absl::Status status = Server("proxy", options.front, memory, std::move(clients), *map_store)
                            .Run({.on_poll = keep_running});
  for (const LocalNode& node : nodes) node.AskToStop();
  return status;
}

}  // namespace ridge
