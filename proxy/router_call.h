#pragma once

#include <span>
#include <string_view>

#include "cluster/shard_map.h"
#include "protocol/command_table.h"
#include "proxy/connection.h"

namespace ridge {

inline constexpr std::string_view kLoading =
    "LOADING Ridge is recovering its data, or waiting for the cluster's first nodes";

// The Redis release whose commands Ridge follows. Clients switch features on it.
inline constexpr std::string_view kRedisVersion = "7.4.0";

// What a command that the router answers at once can see.
struct RouterCall {
  const CommandSpec& spec;
  Args args;
  Connection& connection;
  const ServerInfo& server;
  const ShardMap* map;  // Null until the process can route.
  const Clock& clock;
  Buffer& out;

  ReplyWriter reply() const { return {out, connection.resp}; }
  void Fail(std::string_view error) const { reply().Error(error); }
};

}  // namespace ridge
