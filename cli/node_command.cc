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

absl::StatusOr<std::unique_ptr<MapStore>> OpenMap(const NodeOptions& options) {
  if (options.map_url.empty()) return MakeFileMapStore(SystemFiles(), options.dir + "/map");
  return OpenMapStore({options.map_url}, SystemFiles());
}

// A lone node has no peers, and gets a listener that is not open.
absl::StatusOr<TcpListener> ListenForPeers(const NodeOptions& options) {
  if (options.map_url.empty()) return TcpListener();
  auto listener =
      TcpListener::Open(options.peer_bind, options.peer_port, TcpListener::Accept::kOnFirstByte);
  if (listener.ok()) return listener;
  return absl::UnavailableError(MessageOf(listener.status()) +
                                "; use another --peer-port or --peer-bind");
}

}  // namespace

absl::Status Run(const NodeOptions& options) {
  // The nodes of a file map are all on this machine.
  if (std::cmp_greater(options.plan.expect, std::thread::hardware_concurrency())) AvoidPreempting();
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
                           .peer_host = peers.address,
                           .peer_port = peers.port,
                           .workers = static_cast<uint16_t>(options.front.threads),
                           .max_command_bytes = options.plan.copies > 1
                                                    ? memory.max_replicated_bytes()
                                                    : memory.max_message_bytes()};
  RIDGE_ASSIGN_OR_RETURN(const ShardMap joined, data->Join(*map_store, announced, options.plan));
  const NodeInfo self = *joined.FindNode(options.name);

  Server server("node", options.front, memory, std::move(clients));
  const auto recover = [&](const std::shared_ptr<const ShardMap>& map) -> absl::Status {
    RIDGE_ASSIGN_OR_RETURN(std::vector<Shards> shards,
                           data->Recover(*map, self, memory.cache_allowance() / 8 * 7));
    server.lanes().StartWorkers(self.id, std::move(shards), map, data->log());
    if (peers.socket.valid()) server.lanes().AcceptPeers(std::move(peers.socket));
    return absl::OkStatus();
  };
  const auto check_still_self = [&](const std::shared_ptr<const ShardMap>& map) {
    const NodeInfo* listed = map->FindNode(self.id);
    if (map->cluster_id == joined.cluster_id && listed != nullptr && *listed == self)
      return absl::OkStatus();
    return absl::AbortedError(fmt::format("another process has registered as node {}", self.name));
  };
  return server.Run(
      *map_store,
      {.on_formed = recover, .on_change = check_still_self, .on_stop = [&] { data->Interrupt(); }});
}

}  // namespace ridge
