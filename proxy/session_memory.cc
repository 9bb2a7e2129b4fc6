// How much a Session may take in, and ask for.
//
// Any session may hold its share, so small commands always go on. Beyond that, sessions take from a
// common pool until it is crowded. One that needs more joins the line, and the first in line takes
// what its next command or reply needs.

#include <fmt/core.h>

#include <algorithm>

#include "proxy/session.h"

namespace ridge {
namespace {

// A larger command waits while the cache has yet to make room for it. No inline command is
// larger, since one cannot be discarded.
constexpr size_t kLargeCommandBytes = kMaxInlineBytes + 1;

}  // namespace

void Session::Account() {
  const size_t backlog = stream_ ? stream_->backlog() : 0;
  // A write's buffer is freed only when all of it has left.
  backlog_peak_ = backlog == 0 ? 0 : std::max(backlog_peak_, backlog);
  claim_.Set(input_.size() + round_bytes_ + gathered_bytes_ + replies_.bytes() + backlog_peak_);
}

// A client that writes a whole pipeline before it reads frees nothing until it is let finish.
bool Session::MayFinishWriting() const {
  return watch_.deaf() && kept_others_waiting_ < server_.request_timeout;
}

SinkRoom Session::room() const {
  if (!stream_) return SinkRoom::kSmall;
  const size_t unsent = this->unsent();
  if (unsent >= server_.output_pause()) return SinkRoom::kNone;
  if (claim_.first())
    return unsent < memory_.share() || MayFinishWriting() ? SinkRoom::kLarge : SinkRoom::kNone;
  if (!memory_.crowded()) return SinkRoom::kShared;
  const size_t held = unsent + replies_.early_bytes() + gathered_bytes_;
  return held < memory_.share() ? SinkRoom::kSmall : SinkRoom::kNone;
}

void Session::NeedRoom(SinkRoom needed) {
  // A client that is behind with reading would only hold the line up.
  if (room() < needed && unsent() < memory_.share()) JoinLine();
  if (room() == SinkRoom::kLarge) claim_.set_served(false);
}

void Session::OnGathered(size_t bytes) {
  gathered_bytes_ = bytes;
  Account();
}

void Session::JoinLine() {
  if (claim_.in_line()) return;
  kept_others_waiting_ = {};
  claim_.Join(clock_.Now(), host_.WakerOf(*this));
}

bool Session::WaitsForCache() const {
  return parser_.wanted() > kLargeCommandBytes && server_.memory.overdrawn();
}

bool Session::MayTakeFromPool() const {
  return !memory_.crowded() && parser_.wanted() <= server_.memory.transit_limit() / 2;
}

size_t Session::ReadLimit() const {
  if (connection_.quitting) return Stream::kMaxReadBytes;
  if (WaitsForCache()) return 0;
  const size_t held = input_.size();
  if (claim_.first() ? MayFinishWriting() : MayTakeFromPool()) {
    // A client that is not reading may be stuck in a write, so its commands are taken in
    // regardless.
    const bool enough =
        !input_is_partial_ && held >= kRoundBytes && unsent() < server_.output_pause();
    return enough ? 0 : Stream::kMaxReadBytes;
  }
  // The first reads little past the end of its command, so that it can leave the line after it.
  if (claim_.first() && parser_.wanted() > held && replies_.awaited() == 0 &&
      room() != SinkRoom::kNone) {
    return std::max(memory_.share(), parser_.wanted() - held);
  }
  return memory_.share() - std::min(memory_.share(), held);
}

size_t Session::NextReadBytes() {
  const size_t limit = ReadLimit();
  if (limit == 0) advance_.Request();
  return limit;
}

// Decides whether to read on, and arranges to be woken from any wait for memory.
void Session::PaceInput() {
  paused_ = ReadLimit() == 0;
  if (!paused_ || parser_.wanted() <= kLargeCommandBytes) cache_deadline_ = Instant::max();
  if (paused_ && WaitsForCache()) {
    AwaitCache();
  } else if (paused_ && !claim_.first() && !MayTakeFromPool()) {
    const bool command_is_next =
        input_is_partial_ && replies_.awaited() == 0 && unsent() < memory_.share();
    if (command_is_next || watch_.deaf()) JoinLine();
    paused_ = ReadLimit() == 0;
    if (claim_.first()) advance_.Request();
  }
  stream_->PauseReading(paused_);
  // Other threads end these waits at any moment, so whether they still last is not asked here.
  const bool held_up = paused_ || (!input_is_partial_ && !input_.empty());
  if (held_up && !std::exchange(waking_later_, true)) host_.WakeWhenUncrowded(*this);
  if (paused_ && parser_.wanted() > kLargeCommandBytes && (claim_.first() || !claim_.in_line()))
    FlushLater();
}

void Session::AwaitCache() {
  const Instant now = clock_.Now();
  cache_deadline_ = std::min(cache_deadline_, now + server_.request_timeout);
  if (now < cache_deadline_ || replies_.awaited() > 0) return;
  RefuseForMemory();
}

void Session::RefuseForMemory() {
  dispatcher_.Fail(
      "OOM memory for the command was not freed in time, and it was not applied; try again, or "
      "raise --memory");
  parser_.Discard();
  input_is_partial_ = false;
}

void Session::Wake() {
  advance_.Request();
  if (replies_.awaited() > 0) shards_.RetrySoon();
}

void Session::Uncrowded() {
  waking_later_ = false;
  Wake();
}

// The first in line may be slow but not stalled. Those behind it get errors once it has had the
// time in which a stalled one is closed.
bool Session::HasWaitedEnough() const {
  return behind_for_ > server_.request_timeout + 5 * ClientWatch::kEvery;
}

void Session::WatchLine() {
  const MemoryLine::Place ahead = claim_.in_line() && !claim_.first() ? server_.line.first() : 0;
  const bool same = std::exchange(behind_, ahead) == ahead && ahead != 0;
  behind_for_ = same ? behind_for_ + ClientWatch::kEvery : Duration(0);
  if (!HasWaitedEnough() || replies_.awaited() > 0 || parser_.wanted() <= kLargeCommandBytes)
    return;
  behind_for_ = {};
  RefuseForMemory();
  advance_.Request();
}

void Session::Watch() {
  if (stream_) WatchLine();
  if (!stream_ || claim_.bytes() == 0) return;
  const size_t backlog = stream_->backlog();
  const bool holds_much = claim_.first() || claim_.bytes() > memory_.share();
  const std::optional<Instant> waiting_since =
      holds_much ? server_.line.waiting_since() : std::nullopt;
  const bool its_move = backlog > 0 ? claim_.first() || !paused_
                                    : input_is_partial_ && replies_.awaited() == 0 && !paused_;
  watch_.Look(backlog, its_move && waiting_since);
  if (watch_.deaf()) Wake();
  if (!waiting_since) return;
  if (claim_.first()) kept_others_waiting_ += ClientWatch::kEvery;
  // Stalled clients show only one at a time, as each comes first, and each would cost a timeout.
  const Duration timeout = server_.request_timeout;
  const bool overdue = clock_.Now() - *waiting_since > 2 * timeout;
  if (watch_.stalled() > (overdue ? timeout / 10 : timeout)) {
    CloseBecause(fmt::format("it holds {} bytes that others wait for, and has stopped {} for {} ms",
                             claim_.bytes(), backlog > 0 ? "reading" : "sending",
                             watch_.stalled().count()));
  }
}

}  // namespace ridge
