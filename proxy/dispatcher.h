#pragma once

#include <memory>

#include "proxy/handlers.h"
#include "proxy/reply_queue.h"

namespace ridge {

// Decides where each of one client's commands runs, and sends it there.
class Dispatcher {
 public:
  enum class Result {
    kStarted,
    kStartedAlone,  // It covers several slots or none: later commands wait for its reply.
    kNotYet,        // It is such a command, and earlier ones have no replies yet.
  };

  // Replies go to `sink`, under tags from `replies`.
  Dispatcher(ShardClient& shards, const ServerInfo& server, const Clock& clock,
             Connection& connection, ReplyQueue& replies, ClientSink& sink)
      : shards_(shards),
        server_(server),
        clock_(clock),
        connection_(connection),
        replies_(replies),
        sink_(sink) {}

  // For the commands that follow.
  void StartRound(SinkRoom room, size_t first_command_bytes) {
    flags_ = room == SinkRoom::kSmall ? RequestHeader::kSmallReplies : 0;
    shards_.StartTimeout(first_command_bytes);
  }
  // `args` are not empty.
  Result Dispatch(Args args);
  void Fail(std::string_view error);

 private:
  Result RouteByKeys(const CommandSpec& spec, Args args);
  Result StartFanOut(const CommandSpec& spec, Args args);
  RouterCall CallFor(const CommandSpec& spec, Args args);
  void AnswerWithScratch();

  ShardClient& shards_;
  const ServerInfo& server_;
  const Clock& clock_;
  Connection& connection_;
  ReplyQueue& replies_;
  ClientSink& sink_;
  uint8_t flags_ = 0;
  Buffer scratch_;
  std::unique_ptr<FanOut> fan_out_;
};

}  // namespace ridge
