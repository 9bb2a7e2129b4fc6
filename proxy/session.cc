#include "proxy/session.h"

#include "base/logging.h"

namespace ridge {
namespace {

// Replies past this size are written without waiting for the rest of their round.
constexpr size_t kFlushBytes = size_t{64} << 10;
// The buffer memory that an idle connection may keep.
constexpr size_t kIdleBytes = size_t{16} << 10;

}  // namespace

Session::Session(SessionHost& host, Loop& loop, ShardClient& shards, ServerInfo& server,
                 std::unique_ptr<Stream> stream)
    : host_(host),
      shards_(shards),
      server_(server),
      stream_(std::move(stream)),
      connection_{.id = ++server.connections_received, .opened_at = loop.clock().Now()},
      dispatcher_(shards, server, loop.clock(), connection_, replies_, *this),
      advance_(loop, [this] { Advance(); }) {
  stream_->Start(*this);
  connection_.address = stream_->peer_name();
  if (++server.clients > ServerInfo::kMaxClients) {
    dispatcher_.Fail("ERR max number of clients reached");
    connection_.quitting = true;
  }
}

void Session::OnData(std::string_view bytes) {
  if (connection_.quitting) return;
  input_is_partial_ = false;
  if (input_.empty() && CanStartRound()) {
    turn_commands_ = 0;
    bytes.remove_prefix(RunRound(bytes));
    if (bytes.empty()) return;
  }
  if (input_.size() + bytes.size() > server_.input_limit_bytes) {
    return CloseBecause(fmt::format("more than {} bytes of its commands are waiting{}",
                                    server_.input_limit_bytes,
                                    HasRoom() ? "" : ", and it is not reading its replies"));
  }
  input_.Append(bytes);
  advance_.Request();
}

void Session::OnEnd() {
  input_ended_ = true;
  advance_.Request();
}

bool Session::HasRoom() const {
  return !stream_ || stream_->backlog() + replies_.ready().size() < server_.output_pause_bytes;
}

bool Session::CanStartRound() const {
  return replies_.awaited() == 0 && !connection_.quitting && !resuming_later_ && HasRoom();
}

// Returns how many bytes of `input` it ran.
size_t Session::RunRound(std::string_view input) {
  shards_.StartTimeout();
  round_cut_short_ = false;
  size_t used = 0;
  size_t commands = 0;
  while (commands < kRoundCommands && used < kRoundBytes && !round_cut_short_ &&
         !connection_.quitting) {
    const auto outcome =
        used < input.size() ? parser_.Parse(input.substr(used)) : RequestParser::Outcome::kNeedMore;
    if (outcome == RequestParser::Outcome::kNeedMore) {
      input_is_partial_ = true;
      break;
    }
    if (outcome == RequestParser::Outcome::kError) {
      dispatcher_.Fail(parser_.error());
      connection_.quitting = true;
      break;
    }
    if (!parser_.args().empty()) {
      const Dispatcher::Result result = dispatcher_.Dispatch(parser_.args());
      round_cut_short_ = result != Dispatcher::Result::kStarted;
      if (result == Dispatcher::Result::kNotYet) break;
      ++commands;
    }
    used += parser_.consumed();
  }
  turn_commands_ += commands + used * kRoundCommands / kRoundBytes;
  server_.commands.fetch_add(commands, std::memory_order_relaxed);
  return used;
}

void Session::OnReply(uint32_t tag, std::string_view reply) {
  // A client that is gone needs no replies, only their count.
  replies_.Put(tag, stream_ ? reply : reply.substr(0, 1));
  if (replies_.awaited() == 0 || replies_.ready().size() >= kFlushBytes ||
      replies_.early_bytes() > kMaxEarlyBytes) {
    advance_.Request();
  } else if (!std::exchange(flushing_later_, true)) {
    host_.FlushLater(*this);
  }
}

void Session::Advance() {
  if (stream_ && replies_.early_bytes() > kMaxEarlyBytes) {
    CloseBecause(fmt::format("more than {} bytes of its replies wait behind an earlier one",
                             kMaxEarlyBytes));
  }
  // One write for a whole pipeline, even if it takes several rounds.
  const bool more_to_run = !input_.empty() && !input_is_partial_ && !connection_.quitting;
  const bool round_over = replies_.awaited() == 0;
  if ((round_over && !(more_to_run && round_cut_short_)) || replies_.ready().size() >= kFlushBytes)
    Flush();

  if (more_to_run && CanStartRound()) {
    if (turn_commands_ >= kRoundCommands) {
      resuming_later_ = true;
      host_.ResumeLater(*this);
    } else {
      input_.Consume(RunRound(input_.view()));
      if (input_.empty()) input_.Clear(kIdleBytes);
      advance_.Request();
    }
  } else if (round_over && !more_to_run && (connection_.quitting || input_ended_)) {
    if (!stream_ || stream_->backlog() == 0) return host_.Finished(*this);
  }
  if (!stream_) return;
  if (!replies_.ready().empty() && !std::exchange(flushing_later_, true)) host_.FlushLater(*this);
  // A client that is not reading may be stuck in a write, so its commands are taken in regardless.
  stream_->PauseReading(!input_is_partial_ && input_.size() >= kRoundBytes && HasRoom());
}

void Session::Resume() {
  resuming_later_ = false;
  turn_commands_ = 0;
  advance_.Request();
}

void Session::FlushOverdue() {
  flushing_later_ = false;
  if (replies_.ready().empty()) return;
  Flush();
  advance_.Request();
}

void Session::Flush() {
  if (stream_ && !replies_.ready().empty()) stream_->Write(replies_.ready());
  replies_.ready().Clear(kIdleBytes);
}

void Session::Drain() {
  connection_.quitting = true;
  advance_.Request();
}

void Session::CloseBecause(std::string_view reason) {
  Log(Severity::kWarning, "closing the connection of {}: {}", connection_.address, reason);
  Abandon();
}

// The session itself stays until its commands in flight are answered.
void Session::Abandon() {
  stream_.reset();
  input_ = Buffer();
  Drain();
}

}  // namespace ridge
