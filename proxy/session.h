#pragma once

#include <memory>
#include <string_view>

#include "base/loop.h"
#include "base/stream.h"
#include "protocol/request_parser.h"
#include "proxy/dispatcher.h"

namespace ridge {

class Session;

// What a session needs from its router. No call comes back into the session.
class SessionHost {
 public:
  virtual ~SessionHost() = default;
  // Call Resume in a later turn, once other clients have had theirs.
  virtual void ResumeLater(Session& session) = 0;
  // Call FlushOverdue within a few milliseconds.
  virtual void FlushLater(Session& session) = 0;
  // Destroys the session.
  virtual void Finished(Session& session) = 0;
};

// One client's connection. It runs the client's commands in rounds: all that have arrived are
// dispatched together, and the next round starts when they are all answered. That keeps commands on
// one slot in order through retries, and bounds what a client has in flight.
class Session final : private Stream::Handler, private ReplySink {
 public:
  static constexpr size_t kRoundCommands = 1024;
  static constexpr size_t kRoundBytes = size_t{1} << 20;
  // Replies that wait behind an earlier one, past which the connection is closed.
  static constexpr size_t kMaxEarlyBytes = 2 * kMaxReplyBytes;

  Session(SessionHost& host, Loop& loop, ShardClient& shards, ServerInfo& server,
          std::unique_ptr<Stream> stream);
  ~Session() override { --server_.clients; }

  uint64_t id() const { return connection_.id; }
  void Resume();
  void FlushOverdue();
  // Starts no more commands, and closes once those in flight are answered.
  void Drain();

 private:
  void OnData(std::string_view bytes) override;
  void OnEnd() override;
  void OnError(std::string_view) override { Abandon(); }
  void OnDrained() override { advance_.Request(); }

  void OnReply(uint32_t tag, std::string_view reply) override;
  bool HasRoom() const override;
  bool IsNext(uint32_t tag) const override { return replies_.IsNext(tag); }
  bool IsGone() const override { return stream_ == nullptr; }

  bool CanStartRound() const;
  size_t RunRound(std::string_view input);
  void Advance();
  void Flush();
  void CloseBecause(std::string_view reason);
  void Abandon();

  SessionHost& host_;
  ShardClient& shards_;
  ServerInfo& server_;
  std::unique_ptr<Stream> stream_;  // Null once the client is gone.
  Connection connection_;
  RequestParser parser_;
  ReplyQueue replies_;
  Dispatcher dispatcher_;

  Buffer input_;
  bool input_is_partial_ = true;  // It holds no whole command.
  bool input_ended_ = false;
  size_t turn_commands_ = 0;  // Run since other clients last had a turn.
  bool resuming_later_ = false;
  bool flushing_later_ = false;
  // The last round was ended by a command that runs alone, in the middle of a pipeline.
  bool round_cut_short_ = false;
  EndOfTurn advance_;
};

}  // namespace ridge
