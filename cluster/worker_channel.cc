#include "cluster/worker_channel.h"

namespace ridge {
namespace {

// A batch past this size, with the replies it is expected to bring, is sent before another run
// joins it.
constexpr size_t kBatchBytes = size_t{256} << 10;
// With more than this unsent, requests wait in the router, where they can still be withdrawn.
constexpr size_t kMaxBacklogBytes = size_t{64} << 20;

WorkerChannel::Fate FateWithoutAnswer(RequestHeader header) {
  using Fate = WorkerChannel::Fate;
  return header.Has(RequestHeader::kWrites) ? Fate::kUncertain : Fate::kFailed;
}

}  // namespace

WorkerChannel::WorkerChannel(const Caller& caller, Endpoint endpoint, const ReplyLimits& limits,
                             Owner& owner)
    : caller_(caller),
      limits_(limits),
      owner_(owner),
      link_(caller, endpoint, *this),
      flush_(caller.loop, [this] { Flush(); }) {}

void WorkerChannel::OnWelcome() {
  in_process_ = link_.Get()->in_process();
  keeps_ = !in_process_ || caller_.map->plan.copies > 1;
  owner_.OnChannelReady();
}

bool WorkerChannel::CanOpen() {
  // Nothing is sent before the welcome, so a node that is down or hung has certainly run nothing.
  const Link* link = link_.Get();
  if (!link_.welcomed()) return false;
  congested_ |= link->backlog() > std::min(kMaxBacklogBytes, limits_.largest);
  return !congested_;
}

void WorkerChannel::EndCongestion() {
  if (std::exchange(congested_, false)) owner_.OnChannelReady();
}

void WorkerChannel::StartRun() {
  run_reads_ = false;
  if (open_ && open_->requests.size() + open_->tickets.size() * usual_reply_bytes_ >= kBatchBytes)
    Flush();
  if (open_) return;
  open_ = spare_ ? std::move(spare_) : std::make_unique<SentBatch>();
  open_->first_deadline = Instant::max();
  open_->last_epoch = caller_.map->last_epoch;
  reads_before_writes_ = false;
  flush_.Request();
}

void WorkerChannel::Flush() {
  if (!open_) return;
  if (reads_before_writes_) open_->KeepReadsBeforeWrites();
  BatchHeader header{++last_batch_id_, caller_.id, static_cast<uint64_t>(open_->last_epoch),
                     limits_};
  header.limits.handled = link_.Get()->handled_bytes();
  link_.Get()->Send(MessageType::kBatch, [&](Buffer& out) {
    header.AppendTo(out);
    out.Append(open_->requests.view());
  });
  open_->unanswered = open_->tickets.size();
  sent_.emplace_hint(sent_.end(), header.id, std::move(open_));
}

// Drops `batch` if it is done.
WorkerChannel::Batches::iterator WorkerChannel::NextAfter(Batches::iterator batch) {
  if (batch->second->unanswered > 0) return std::next(batch);
  spare_ = std::move(batch->second);
  spare_->requests.Clear(Stream::kKeptBytes);
  spare_->tickets.clear();
  spare_->starts.clear();
  return sent_.erase(batch);
}

bool WorkerChannel::OnMessage(MessageType type, std::string_view body) {
  if (type != MessageType::kReplies) return false;
  heard_ = true;
  suspect_ = false;
  EndCongestion();
  Decoder in(body);
  const auto found = sent_.find(in.Varint());
  if (found == sent_.end()) return in.ok();  // All its requests have timed out or been taken back.
  SentBatch& batch = *found->second;
  const size_t unanswered = batch.unanswered;
  while (!in.empty()) {
    const Answer answer = ReadAnswer(in);
    if (!in.ok() || answer.position >= batch.tickets.size()) return false;
    if (batch.tickets[answer.position].sink == nullptr) continue;
    if (answer.outcome == Outcome::kReply) [[likely]] {
      const Ticket ticket = batch.Take(answer.position);
      ticket.sink->OnReply(ticket.tag, answer.reply);
    } else {
      Refused(batch, answer);
    }
  }
  if (batch.unanswered < unanswered)
    usual_reply_bytes_ = body.size() / (unanswered - batch.unanswered);
  NextAfter(found);
  return true;
}

void WorkerChannel::GiveBack(SentBatch& batch, size_t position, RequestHeader header, Fate fate) {
  owner_.OnUnanswered(batch.Take(position), header, batch.RequestAt(position), fate);
}

void WorkerChannel::Refused(SentBatch& batch, const Answer& answer) {
  RequestHeader header = batch.HeaderAt(answer.position);
  const RefusalNotes notes = RefusalNotes::In(answer);
  if (notes.never_ran) header.flags &= ~RequestHeader::kRetry;
  if (notes.follows_held) header.flags |= RequestHeader::kFollowsHeld;
  GiveBack(batch, answer.position, header,
           answer.outcome == Outcome::kPostponed ? Fate::kPostponed : Fate::kAgain);
}

// It may have run, and no answer is to be expected.
void WorkerChannel::TakeBack(SentBatch& batch, size_t position) {
  RequestHeader header = batch.HeaderAt(position);
  const bool kept = header.Has(RequestHeader::kKeep);
  if (kept) header.flags |= RequestHeader::kRetry;
  GiveBack(batch, position, header, kept || keeps_ ? Fate::kAgain : FateWithoutAnswer(header));
}

void WorkerChannel::MapChanged(absl::FunctionRef<Epoch(Slot)> epoch_of) {
  link_.MapChanged();
  for (auto each = sent_.begin(); each != sent_.end(); each = NextAfter(each)) {
    SentBatch& batch = *each->second;
    if (batch.last_epoch == caller_.map->last_epoch) continue;
    for (size_t at = 0; at < batch.tickets.size(); ++at) {
      const Ticket& ticket = batch.tickets[at];
      if (ticket.sink == nullptr || !ticket.retry) continue;
      // Just what a worker refuses, should the request reach it late.
      if (batch.last_epoch >= epoch_of(batch.HeaderAt(at).slot)) continue;
      suspect_ = true;
      TakeBack(batch, at);
    }
  }
}

void WorkerChannel::Tick(Instant now) {
  EndCongestion();
  if (std::exchange(heard_, false) || (sent_.empty() && !suspect_)) silent_since_ = now;
  Expire(now);
  if (suspect_ && !in_process_ && now - silent_since_ >= kMaxSilence) link_.Reset("it is silent");
}

void WorkerChannel::Expire(Instant now) {
  for (auto each = sent_.begin(); each != sent_.end(); each = NextAfter(each)) {
    SentBatch& batch = *each->second;
    if (batch.first_deadline > now) continue;
    const size_t unanswered = batch.unanswered;
    for (size_t at = 0; at < batch.tickets.size(); ++at) {
      const Ticket& ticket = batch.tickets[at];
      if (ticket.sink == nullptr || ticket.deadline > now) continue;
      // A question has little time, and may only be waiting behind a large request.
      suspect_ |= ticket.retry || each == sent_.begin();
      const RequestHeader header = batch.HeaderAt(at);
      GiveBack(batch, at, header, FateWithoutAnswer(header));
    }
    // A request that was given up must not run after those that its client sends next.
    if (batch.unanswered == unanswered) continue;
    link_.Get()->Send(MessageType::kWithdraw,
                      [&](Buffer& out) { AppendVarints(out, each->first); });
  }
}

void WorkerChannel::OnLost() {
  suspect_ = false;
  const std::unique_ptr<SentBatch> unsent = std::move(open_);
  for (const auto& [id, batch] : std::exchange(sent_, {})) {
    for (size_t at = 0; at < batch->tickets.size(); ++at) {
      if (batch->tickets[at].sink != nullptr) TakeBack(*batch, at);
    }
  }
  for (size_t at = 0; unsent && at < unsent->tickets.size(); ++at) {
    owner_.OnUnanswered(unsent->tickets[at], unsent->HeaderAt(at), unsent->RequestAt(at),
                        Fate::kAgain);
  }
  owner_.OnChannelLost(*this);
}

void WorkerChannel::ForEachKept(absl::FunctionRef<void(RequestHeader)> visit) const {
  for (const auto& [id, batch] : sent_) {
    for (size_t at = 0; at < batch->tickets.size(); ++at) {
      if (batch->tickets[at].sink == nullptr) continue;
      const RequestHeader header = batch->HeaderAt(at);
      if (header.Has(RequestHeader::kKeep)) visit(header);
    }
  }
}

void WorkerChannel::Confirm(std::string_view floors) {
  link_.Get()->Send(MessageType::kConfirm, [&](Buffer& out) {
    out.Commit(PutFixed(out.Reserve(sizeof caller_.id), caller_.id));
    out.Append(floors);
  });
}

}  // namespace ridge
