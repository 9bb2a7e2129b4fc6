#include "proxy/session.h"

#include "base/logging.h"

namespace ridge {
namespace {

constexpr size_t kFlushBytes = size_t{64} << 10;
// What a command in flight takes besides its bytes: its ticket, and its place among the replies.
constexpr size_t kCommandBytes = 64;
// A round this small counts as part of its connection. Otherwise thousands of clients that wait for
// room in the pool would keep it crowded themselves.
constexpr size_t kUnclaimedRoundBytes = 1024;
// Replies that wait behind an earlier one may come to this many of the largest.
constexpr size_t kMaxEarlyReplies = 2;

}  // namespace

Session::Session(SessionHost& host, Loop& loop, ShardClient& shards, RouterMemory& memory,
                 std::unique_ptr<Stream> stream)
    : host_(host),
      shards_(shards),
      memory_(memory),
      server_(memory.server()),
      clock_(loop.clock()),
      claim_(memory),
      stream_(std::move(stream)),
      connection_{.id = ++server_.connections_received, .opened_at = clock_.Now()},
      dispatcher_(shards, server_, clock_, connection_, replies_, *this),
      advance_(loop, [this] { Advance(); }) {
  stream_->Start(*this);
  connection_.address = stream_->peer_name();
  if (++server_.clients > ServerInfo::kMaxClients) {
    dispatcher_.Fail("ERR max number of clients reached");
    connection_.quitting = true;
  }
}

void Session::OnData(std::string_view bytes) {
  if (connection_.quitting) return;
  input_is_partial_ = false;
  watch_.Received(bytes.size());
  if (const SinkRoom room = input_.empty() ? RoomForRound() : SinkRoom::kNone;
      room != SinkRoom::kNone) {
    turn_commands_ = 0;
    bytes.remove_prefix(RunRound(bytes, room));
    if (bytes.empty()) return Account();
  }
  if (input_.size() + bytes.size() > server_.input_limit()) {
    return CloseBecause(fmt::format("more than {} bytes of its commands are waiting{}",
                                    server_.input_limit(),
                                    unsent() > 0 ? ", and it is not reading its replies" : ""));
  }
  // Growing by steps would copy a large command.
  if (claim_.first() && parser_.wanted() > input_.size())
    input_.Reserve(parser_.wanted() - input_.size());
  input_.Append(bytes);
  Account();
  advance_.Request();
}

void Session::OnEnd() {
  input_ended_ = true;
  advance_.Request();
}

void Session::OnDrained() {
  watch_.Drained();
  Wake();
}

SinkRoom Session::RoomForRound() const {
  const bool can_start =
      replies_.awaited() == 0 && !connection_.quitting && !resuming_later_ && !WaitsForCache();
  return can_start ? room() : SinkRoom::kNone;
}

// Returns how many bytes of `input` it ran.
size_t Session::RunRound(std::string_view input, SinkRoom room) {
  const bool small = room == SinkRoom::kSmall;
  const size_t most_commands = small ? memory_.share() / kCommandBytes : kRoundCommands;
  round_limit_ = small ? memory_.share() : kRoundBytes;
  flush_bytes_ = small ? memory_.share() : kFlushBytes;
  parser_.Limit(server_.command_limit.load(std::memory_order_relaxed));
  dispatcher_.StartRound(room, parser_.wanted());
  round_cut_short_ = false;
  size_t used = 0;
  size_t commands = 0;
  while (commands < most_commands && used < round_limit_ && !round_cut_short_ &&
         !connection_.quitting) {
    const auto outcome =
        used < input.size() ? parser_.Parse(input.substr(used)) : RequestParser::Outcome::kNeedMore;
    if (outcome == RequestParser::Outcome::kNeedMore) {
      input_is_partial_ = true;
      break;
    }
    if (outcome != RequestParser::Outcome::kCommand) [[unlikely]] {
      connection_.quitting = outcome == RequestParser::Outcome::kError;
      dispatcher_.Fail(connection_.quitting ? parser_.error()
                                            : TooLargeForMemory("command", parser_.max_bytes()));
      continue;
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
  round_bytes_ = used + commands * kCommandBytes + parser_.scratch_bytes();
  if (round_bytes_ <= kUnclaimedRoundBytes || replies_.awaited() == 0) round_bytes_ = 0;
  parser_.Trim(memory_.keep_bytes());
  // What was discarded gets no reply that would say so.
  if (used > 0 && replies_.awaited() == 0) {
    claim_.set_served(true);
    advance_.Request();
  }
  return used;
}

void Session::OnReply(uint32_t tag, std::string_view reply) {
  // A client that is gone needs no replies, only their count.
  replies_.Put(tag, stream_ ? reply : reply.substr(0, 1));
  if (replies_.bytes() >= flush_bytes_) [[unlikely]] {
    round_limit_ = 0;  // The router's own replies come while a round is being started.
    if (replies_.HasPassed(tag)) claim_.set_served(true);
    Account();
    advance_.Request();
  } else if (replies_.awaited() > 0) {
    FlushLater();
  } else {
    claim_.set_served(true);
    advance_.Request();
  }
}

void Session::Advance() {
  const size_t max_early_bytes = kMaxEarlyReplies * server_.reply_limit();
  if (stream_ && replies_.early_bytes() > max_early_bytes) {
    CloseBecause(fmt::format("more than {} bytes of its replies wait behind an earlier one",
                             max_early_bytes));
  }
  // One write for a whole pipeline, even if it takes several rounds.
  const bool more_to_run = !input_.empty() && !input_is_partial_ && !connection_.quitting;
  const bool round_over = replies_.awaited() == 0;
  if ((round_over && !(more_to_run && round_cut_short_)) || replies_.ready().size() >= flush_bytes_)
    Flush();
  if (round_over) round_bytes_ = 0;
  Account();
  if (claim_.in_line()) {
    claim_.Review();
    if (!round_over) shards_.RetrySoon();
  }

  if (const SinkRoom room = more_to_run ? RoomForRound() : SinkRoom::kNone;
      room != SinkRoom::kNone) {
    if (turn_commands_ >= kRoundCommands) {
      resuming_later_ = true;
      host_.ResumeLater(*this);
    } else {
      input_.Consume(RunRound(input_.view(), room));
      const size_t reserved = claim_.first() ? 2 * parser_.wanted() : 0;
      input_.Trim(memory_.keep_bytes() + reserved);
      Account();
      advance_.Request();
    }
  } else if (round_over && !more_to_run && (connection_.quitting || input_ended_)) {
    if (!stream_ || stream_->backlog() == 0) return host_.Finished(*this);
  }
  if (!stream_) return;
  if (!replies_.ready().empty()) FlushLater();
  PaceInput();
}

void Session::Resume() {
  resuming_later_ = false;
  turn_commands_ = 0;
  advance_.Request();
}

void Session::FlushLater() {
  if (!std::exchange(flushing_later_, true)) host_.FlushLater(*this);
}

void Session::FlushOverdue() {
  flushing_later_ = false;
  if (replies_.ready().empty() && !paused_) return;
  Flush();
  advance_.Request();
}

void Session::Flush() {
  watch_.Wrote(replies_.ready().size());
  if (stream_ && !replies_.ready().empty()) stream_->Write(replies_.ready());
  replies_.ready().Clear();
  replies_.Trim(memory_.keep_bytes());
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
