#include "cli/server.h"

#include <cstdlib>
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
               TcpListener listener, MapStore& store)
    : memory_watch_(memory),
      store_(store),
      keeper_(store, map_thread_, [this](const auto& map) { Publish(map); }),
      info_{.memory = memory,
            .keeper = keeper_,
            .role = std::move(role),
            .port = listener.port,
            .threads = front.threads,
            .request_timeout = front.request_timeout,
            .started_at = SystemClock().Now()},
      listener_(std::move(listener)),
      lanes_(info_) {}

absl::Status Server::Run(Hooks hooks) {
  hooks_ = std::move(hooks);
  absl::Status status;
  do {
    if (routing_) {
      keeper_.Tick();
    } else {
      status = PollUntilFormed();
    }
    if (hooks_.on_poll) status.Update(hooks_.on_poll());
    if (routing_ || SystemClock().Now() >= info_.started_at + kQuietStart) OpenDoors();
  } while (status.ok() && !StopRequested(routing_ ? MapKeeper::kTickEvery : kPollEvery));
  if (status.ok()) {
    Log(Severity::kInfo, "stopping");
    lanes_.Drain();
  }
  if (hooks_.on_stop) hooks_.on_stop();
  watch_.reset();
  map_thread_.Stop();
  status.Update(lanes_.Stop());
  return status;
}

void Server::OpenDoors() {
  if (listener_.socket.valid()) lanes_.AcceptClients(std::move(listener_.socket));
}

absl::Status Server::PollUntilFormed() {
  absl::StatusOr<std::optional<ShardMap>> newer = store_.ReadNewer(map_version_);
  if (absl::IsUnavailable(newer.status())) {
    if (!std::exchange(told_waiting_, true)) {
      Log(Severity::kWarning, "waiting for the map store: {}", MessageOf(newer.status()));
    }
    return absl::OkStatus();
  }
  if (!newer.ok() || !newer->has_value()) return newer.status();

  const auto map = std::make_shared<const ShardMap>(**std::move(newer));
  map_version_ = map->version;
  if (hooks_.on_change) RIDGE_RETURN_IF_ERROR(hooks_.on_change(map));
  if (!map->formed()) {
    Log(Severity::kInfo, "waiting for nodes: {} of {} have registered", map->nodes.size(),
        map->plan.expect);
    return absl::OkStatus();
  }
  if (hooks_.on_formed) {
    std::future<absl::Status> done = std::async(std::launch::async, hooks_.on_formed, map);
    if (done.wait_for(kQuietStart) == std::future_status::timeout) OpenDoors();
    RIDGE_RETURN_IF_ERROR(done.get());
  }
  lanes_.MapChanged(map);
  keeper_.Start(map);
  watch_ = store_.Watch([this] { keeper_.Poke(); });
  routing_ = true;
  Log(Severity::kInfo, "{} is ready on {}:{}", info_.role, listener_.address, listener_.port);
  return absl::OkStatus();
}

void Server::Publish(const std::shared_ptr<const ShardMap>& map) {
  if (const absl::Status objection = hooks_.on_change ? hooks_.on_change(map) : absl::OkStatus();
      !objection.ok()) {
    // Its workers may act neither on this map nor on the last, and a crash loses nothing.
    Log(Severity::kError, "stopping at once: {}", MessageOf(objection));
    std::_Exit(EXIT_FAILURE);
  }
  lanes_.MapChanged(map);
}

}  // namespace ridge
