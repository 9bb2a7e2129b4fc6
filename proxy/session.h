#pragma once

#include <memory>
#include <string_view>

#include "base/loop.h"
#include "base/stream.h"
#include "protocol/request_parser.h"
#include "proxy/client_watch.h"
#include "proxy/dispatcher.h"
#include "proxy/router_memory.h"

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
  // Call Uncrowded soon after memory is not crowded.
  virtual void WakeWhenUncrowded(Session& session) = 0;
  // A task for any thread that has Wake called.
  virtual Task WakerOf(Session& session) = 0;
  // Destroys the session.
  virtual void Finished(Session& session) = 0;
};

// One client's connection. It runs the client's commands in rounds: all that have arrived are
// dispatched together, and the next round starts when they are all answered. That keeps commands on
// one slot in order through retries, and bounds what a client has in flight.
class Session final : private Stream::Handler, private ClientSink {
 public:
  static constexpr size_t kRoundCommands = 1024;
  static constexpr size_t kRoundBytes = size_t{1} << 20;

  Session(SessionHost& host, Loop& loop, ShardClient& shards, RouterMemory& memory,
          std::unique_ptr<Stream> stream);
  ~Session() override { --server_.clients; }

  uint64_t id() const { return connection_.id; }
  void Resume();
  void FlushOverdue();
  void Wake();
  void Uncrowded();
  // Called every ClientWatch::kEvery while sessions hold much.
  void Watch();
  // Starts no more commands, and closes once those in flight are answered.
  void Drain();

 private:
  void OnData(std::string_view bytes) override;
  void OnEnd() override;
  void OnError(std::string_view) override { Abandon(); }
  void OnDrained() override;
  size_t NextReadBytes() override;

  void OnReply(uint32_t tag, std::string_view reply) override;
  SinkRoom room() const override;
  void NeedRoom(SinkRoom needed) override;
  void OnGathered(size_t bytes) override;
  bool HasWaitedEnough() const override;
  bool IsNext(uint32_t tag) const override { return replies_.IsNext(tag); }
  bool IsGone() const override { return stream_ == nullptr; }

  size_t unsent() const { return stream_->backlog() + replies_.ready().size(); }
  // kNone if no round can start.
  SinkRoom RoomForRound() const;
  size_t RunRound(std::string_view input, SinkRoom room);
  void Advance();
  void Flush();
  void FlushLater();
  void CloseBecause(std::string_view reason);
  void Abandon();

  void Account();
  bool MayFinishWriting() const;
  bool MayTakeFromPool() const;
  bool WaitsForCache() const;
  size_t ReadLimit() const;
  void JoinLine();
  void PaceInput();
  void AwaitCache();
  void RefuseForMemory();
  void WatchLine();

  SessionHost& host_;
  ShardClient& shards_;
  RouterMemory& memory_;
  ServerInfo& server_;
  const Clock& clock_;
  MemoryClaim claim_;               // Given back after the buffers below are freed.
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
  size_t round_limit_ = 0;  // The input that the round being started may take.
  size_t flush_bytes_ = 0;  // Replies past this size are written without waiting for the rest.

  size_t round_bytes_ = 0;     // Of the commands in flight.
  size_t gathered_bytes_ = 0;  // By a fan-out.
  size_t backlog_peak_ = 0;
  ClientWatch watch_;
  Duration kept_others_waiting_{0};  // As the first in line.
  MemoryLine::Place behind_ = 0;     // The first, while this one waits in line.
  Duration behind_for_{0};
  Instant cache_deadline_ = Instant::max();
  bool paused_ = false;
  bool waking_later_ = false;
  EndOfTurn advance_;
};

}  // namespace ridge
