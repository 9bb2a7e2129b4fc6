#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>

#include "base/clock.h"
#include "base/memory_budget.h"
#include "protocol/errors.h"
#include "protocol/limits.h"
#include "protocol/reply_writer.h"
#include "proxy/memory_line.h"

namespace ridge {

class MapKeeper;

// What a client has said about itself and chosen.
struct Connection {
  uint64_t id = 0;
  std::string address;
  Instant opened_at;
  std::string name;
  std::string library_name;
  std::string library_version;
  uint8_t database = 0;
  Resp resp = Resp::kV2;
  bool quitting = false;  // No later command runs.
};

// What all the routers of one process share. Thread-safe.
struct ServerInfo {
  static constexpr int64_t kMaxClients = 10'000;

  MemoryBudget& memory;
  MapKeeper& keeper;
  std::string role;  // "node" or "proxy".
  uint16_t port = 0;
  int threads = 1;
  Duration request_timeout{10'000};
  // Unread replies, past which a client's commands wait until it reads.
  size_t output_pause_bytes = size_t{64} << 20;
  // Commands that have arrived and not run, past which the connection is closed.
  size_t input_limit_bytes = size_t{1} << 30;
  Instant started_at;

  // The least that this process and the nodes of the map allow.
  std::atomic<size_t> command_limit = memory.max_message_bytes();
  std::atomic<uint64_t> connections_received = 0;
  std::atomic<int64_t> clients = 0;
  std::atomic<uint64_t> commands = 0;
  MemoryLine line;

  // The fixed limits, or less if memory is short.
  size_t output_pause() const {
    return std::min(output_pause_bytes, memory.max_message_bytes() / 2);
  }
  size_t input_limit() const {
    // Input is read up to a round and one read ahead.
    return std::min(input_limit_bytes, memory.max_message_bytes() + (size_t{2} << 20));
  }
  size_t reply_limit() const { return std::min(kMaxReplyBytes, memory.max_message_bytes()); }
  std::string reply_too_large() const {
    return reply_limit() < kMaxReplyBytes ? TooLargeForMemory("reply", reply_limit())
                                          : std::string(kReplyTooLarge);
  }
};

}  // namespace ridge
