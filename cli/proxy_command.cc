#include "base/logging.h"
#include "cli/commands.h"
#include "cli/server.h"

namespace ridge {

absl::Status Run(const ProxyOptions& options) {
  RIDGE_ASSIGN_OR_RETURN(const auto map_store, OpenMapStore(options.map, SystemFiles()));
  RIDGE_ASSIGN_OR_RETURN(TcpListener clients, ListenForClients(options.front));
  Log(Severity::kInfo, "reading the map at {}", map_store->url());
  MemoryBudget memory(options.front.memory_bytes);
  return Server("proxy", options.front, memory, std::move(clients), *map_store).Run({});
}

}  // namespace ridge
