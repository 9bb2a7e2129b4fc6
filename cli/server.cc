#include "cli/server.h"

#include <future>

#include "base/logging.h"
#include "cli/process.h"

namespace ridge {
namespace {

constexpr Duration kPollEvery{50};
// Through a start this short, clients see a pause. After it they get -LOADING.
constexpr Duration kQuietStart{2000};

}  // namespace

absl::StatusOr<TcpListener> ListenForClients(const FrontOptions& front) {
  auto listener = TcpListener::Open(front.bind, front.port, TcpListener::Accept::kAtOnce);
  if (listener.ok()) return listener;
  return absl::UnavailableError(MessageOf(listener.status()) + "; use another --port or --bind");
}

Server::Server(std::string role, const FrontOptions& front, MemoryBudget& memory,
               TcpListener listener)
    : memory_watch_(memory),
      info_{.memory = memory,
            .role = std::move(role),
            .port = listener.port,
            .threads = front.threads,
            .request_timeout = front.request_timeout,
            .started_at = SystemClock().Now()},
      listener_(std::move(listener)),
      lanes_(info_) {}

absl::Status Server::Run(MapStore& store, const Hooks& hooks) {
  absl::Status status;
  do {
    status = PollMap(store, hooks);
    if (hooks.on_poll) status.Update(hooks.on_poll());
    if (routing_ || SystemClock().Now() >= info_.started_at + kQuietStart) OpenDoors();
  } while (status.ok() && !StopRequested(kPollEvery));
  if (status.ok()) {
    Log(Severity::kInfo, "stopping");
    lanes_.Drain();
  }
  if (hooks.on_stop) hooks.on_stop();
  status.Update(lanes_.Stop());
  return status;
}

void Server::OpenDoors() {
  if (listener_.socket.valid()) lanes_.AcceptClients(std::move(listener_.socket));
}

absl::Status Server::PollMap(MapStore& store, const Hooks& hooks) {
  absl::StatusOr<std::optional<ShardMap>> newer = store.ReadNewer(map_version_);
  if (!newer.ok() && !routing_) return newer.status();
  // The map is off the data path: the last one goes on serving.
  if (std::exchange(map_trouble_, newer.status()) != newer.status() && !newer.ok()) {
    Log(Severity::kError, "cannot read the map: {}", MessageOf(newer.status()));
  }
  if (!newer.ok() || !newer->has_value()) return absl::OkStatus();

  const auto map = std::make_shared<const ShardMap>(**std::move(newer));
  map_version_ = map->version;
  if (hooks.on_change) RIDGE_RETURN_IF_ERROR(hooks.on_change(map));
  if (!map->formed()) {
    Log(Severity::kInfo, "waiting for nodes: {} of {} have registered", map->nodes.size(),
        map->plan.expect);
    return absl::OkStatus();
  }
  if (!routing_ && hooks.on_formed) {
    std::future<absl::Status> done = std::async(std::launch::async, hooks.on_formed, map);
    if (done.wait_for(kQuietStart) == std::future_status::timeout) OpenDoors();
    RIDGE_RETURN_IF_ERROR(done.get());
  }
  lanes_.MapChanged(map);
  if (!std::exchange(routing_, true)) {
    Log(Severity::kInfo, "{} is ready on {}:{}", info_.role, listener_.address, listener_.port);
  }
  return absl::OkStatus();
}

}  // namespace ridge
