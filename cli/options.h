#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "base/clock.h"
#include "cluster/file_map_store.h"
#include "node/worker_context.h"

namespace ridge {

// For the router in a node or a proxy.
struct FrontOptions {
  std::string bind = "127.0.0.1";
  uint16_t port = 6379;
  int threads = 0;  // At least 1 once parsed.
  Duration request_timeout{10'000};
  size_t memory_bytes = 0;  // The process's ceiling; set once parsed.
};

struct NodeOptions {
  FrontOptions front;
  std::string dir = "ridge-data";
  MapAccess map;  // No URL for a lone node.
  std::string name = "local";
  std::string peer_bind = "127.0.0.1";
  std::string peer_host;  // Empty: the address that it listens on.
  uint16_t peer_port = 0;
  Duration replace_after = kUsualReplaceAfter;
  ClusterPlan plan;
  LogOptions log;

  // The nodes of a file map are all here. Of those of an etcd map nothing is known.
  int nodes_on_machine() const { return map.url.starts_with(kFileScheme) ? plan.expect : 1; }
};

struct ProxyOptions {
  FrontOptions front;
  MapAccess map;
};

struct LocalOptions {
  FrontOptions front;
  std::string dir = "ridge-data";
  ClusterPlan plan{.expect = 3};
};

struct CheckOptions {
  std::string dir;
};

// The process has nothing more to do: help was printed, or one line on what was wrong.
struct Exit {
  int status;
};

using Invocation = std::variant<Exit, NodeOptions, ProxyOptions, LocalOptions, CheckOptions>;

Invocation ParseCommandLine(int argc, char** argv);

}  // namespace ridge
