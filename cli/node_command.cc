#include <unistd.h>

#include <array>
#include <climits>
#include <thread>
#include <utility>

#include "base/logging.h"
#include "cli/commands.h"
#include "cli/process.h"
#include "cli/server.h"
#include "cluster/file_map_store.h"
#include "node/data_directory.h"
#include "node/store/rocks_store.h"

namespace ridge {
namespace {

constexpr Duration kRegisterEvery{200};
constexpr int kMostStarts = 3;

absl::StatusOr<std::unique_ptr<MapStore>> OpenMap(const NodeOptions& options) {
  if (options.map.url.empty()) return MakeFileMapStore(SystemFiles(), options.dir + "/map");
  return OpenMapStore(options.map, SystemFiles());
}

// A lone node has no peers, and gets a listener that is not open.
absl::StatusOr<TcpListener> ListenForPeers(const NodeOptions& options) {
  if (options.map.url.empty()) return TcpListener();
  auto listener =
      TcpListener::Open(options.peer_bind, options.peer_port, TcpListener::Accept::kOnFirstByte);
  if (listener.ok()) return listener;
  return absl::UnavailableError(MessageOf(listener.status()) +
                                "; use another --peer-port or --peer-bind");
}

// Others cannot dial an address that stands for all of this machine's.
std::string PeerHost(const NodeOptions& options, const TcpListener& peers) {
  if (!options.peer_host.empty()) return options.peer_host;
  if (peers.address != "0.0.0.0" && peers.address != "::") return peers.address;
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

absl::Status RunNode(const NodeOptions& options) {
  // All that a wrong flag can spoil comes before anything is recorded.
  RIDGE_ASSIGN_OR_RETURN(const auto map_store, OpenMap(options));
  RIDGE_ASSIGN_OR_RETURN(const Descriptor lock, LockDirectory(options.dir));
  RIDGE_ASSIGN_OR_RETURN(TcpListener clients, ListenForClients(options.front));
  RIDGE_ASSIGN_OR_RETURN(TcpListener peers, ListenForPeers(options));

  MemoryBudget memory(options.front.memory_bytes);
  RIDGE_ASSIGN_OR_RETURN(
      const auto data, DataDirectory::Open(SystemFiles(), options.dir,
                                           MakeRocksStores(DataDirectory::StoresIn(options.dir),
                                                           {.memory_bytes = memory.store_bytes()}),
                                           options.log));
  const NodeInfo announced{.name = options.name,
                           .peer_host = PeerHost(options, peers),
                           .peer_port = peers.port,
                           .workers = static_cast<uint16_t>(options.front.threads),
                           .max_command_bytes = options.plan.copies > 1
                                                    ? memory.max_replicated_bytes()
                                                    : memory.max_message_bytes()};
  absl::StatusOr<ShardMap> registered = data->Join(*map_store, announced, options.plan);
  const auto must_wait = [&] { return absl::IsUnavailable(registered.status()); };
  if (must_wait())
    Log(Severity::kWarning, "waiting for the map store: {}", MessageOf(registered.status()));
  while (must_wait()) {
    if (StopRequested(kRegisterEvery)) return absl::OkStatus();
    registered = data->Join(*map_store, announced, options.plan);
  }
  RIDGE_ASSIGN_OR_RETURN(const ShardMap joined, std::move(registered));
  const NodeInfo self = *joined.FindNode(options.name);

  Server server("node", options.front, memory, std::move(clients), *map_store);
  const auto recover = [&](const std::shared_ptr<const ShardMap>& map) -> absl::Status {
    RIDGE_ASSIGN_OR_RETURN(std::vector<Shards> shards,
                           data->Recover(*map, self, memory.cache_allowance() / 8 * 7));
    server.lanes().StartWorkers(self, *data, std::move(shards), map, options.replace_after);
    if (peers.socket.valid()) server.lanes().MeetPeers(std::move(peers.socket), map);
    return absl::OkStatus();
  };
  const auto check_still_self = [&](const std::shared_ptr<const ShardMap>& map) {
    const NodeInfo* listed = map->FindNode(self.id);
    if (map->cluster_id == joined.cluster_id && listed != nullptr && *listed == self)
      return absl::OkStatus();
    return absl::AbortedError(fmt::format("another process has registered as node {}", self.name));
  };
  return server.Run(
      {.on_formed = recover, .on_change = check_still_self, .on_stop = [&] { data->Interrupt(); }});
}

}  // namespace

absl::Status Run(const NodeOptions& options) {
  if (std::cmp_greater(options.nodes_on_machine(), std::thread::hardware_concurrency()))
    AvoidPreempting();
  for (int start = 1;; ++start) {
    absl::Status status = RunNode(options);
    if (!DataDirectory::AsksToStartOver(status) || start == kMostStarts) return status;
    Log(Severity::kError, "{}", MessageOf(status));
  }
}

}  // namespace ridge
