#include "cluster/worker_channel.h"

#include <absl/container/flat_hash_map.h>

namespace ridge {
namespace {

// A batch past this size, with the replies it is expected to bring, is sent before another run
// joins it.
constexpr size_t kBatchBytes = size_t{256} << 10;
// With more than this unsent, requests wait in the router, where they can still be withdrawn.
constexpr size_t kMaxBacklogBytes = size_t{64} << 20;

}  // namespace

std::string_view WorkerChannel::Batch::RequestAt(size_t position) const {
  const size_t end = position + 1 < starts.size() ? starts[position + 1] : requests.size();
  return requests.view().substr(starts[position], end - starts[position]);
}

bool WorkerChannel::Batch::WritesAt(size_t position) const {
  return CommandTable()[LoadFixed<RequestHeader>(RequestAt(position).data()).command].Has(kWrite);
}

Ticket WorkerChannel::Batch::Take(size_t position) {
  const Ticket ticket = tickets[position];
  tickets[position].sink = nullptr;
  --unanswered;
  return ticket;
}

WorkerChannel::WorkerChannel(const Caller& caller, Endpoint endpoint, const ReplyLimits& limits,
                             Owner& owner)
    : limits_(limits),
      owner_(owner),
      link_(caller, endpoint, *this),
      flush_(caller.loop, [this] { Flush(); }) {}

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
  if (open_ && open_->requests.size() + open_->tickets.size() * usual_reply_bytes_ >= kBatchBytes)
    Flush();
  if (open_) return;
  open_ = spare_ ? std::move(spare_) : std::make_unique<Batch>();
  open_->first_deadline = Instant::max();
  flush_.Request();
}

void WorkerChannel::Flush() {
  if (!open_) return;
  const uint64_t id = ++last_batch_id_;
  ReplyLimits limits = limits_;
  limits.handled = link_.Get()->handled_bytes();
  link_.Get()->Send(MessageType::kBatch, [&](Buffer& out) {
    AppendVarints(out, id);
    limits.AppendTo(out);
    out.Append(open_->requests.view());
  });
  open_->unanswered = open_->tickets.size();
  sent_.emplace_hint(sent_.end(), id, std::move(open_));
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
  EndCongestion();
  Decoder in(body);
  const auto found = sent_.find(in.Varint());
  if (found == sent_.end()) return in.ok();  // All its requests have timed out.
  Batch& batch = *found->second;
  const size_t unanswered = batch.unanswered;
  while (!in.empty()) {
    const Answer answer = ReadAnswer(in);
    if (!in.ok() || answer.position >= batch.tickets.size()) return false;
    if (batch.tickets[answer.position].sink == nullptr) continue;
    const Ticket ticket = batch.Take(answer.position);
    if (answer.outcome == Outcome::kReply) [[likely]] {
      ticket.sink->OnReply(ticket.tag, answer.reply);
    } else {
      const Fate fate = answer.outcome == Outcome::kPostponed ? Fate::kPostponed : Fate::kRefused;
      owner_.OnUnanswered(ticket, batch.RequestAt(answer.position), fate);
    }
  }
  if (batch.unanswered < unanswered)
    usual_reply_bytes_ = body.size() / (unanswered - batch.unanswered);
  NextAfter(found);
  return true;
}

void WorkerChannel::Expire(Instant now) {
  EndCongestion();
  for (auto each = sent_.begin(); each != sent_.end(); each = NextAfter(each)) {
    Batch& batch = *each->second;
    if (batch.first_deadline > now) continue;
    const size_t unanswered = batch.unanswered;
    for (size_t at = 0; at < batch.tickets.size(); ++at) {
      if (batch.tickets[at].sink == nullptr || batch.tickets[at].deadline > now) continue;
      const Fate fate = batch.WritesAt(at) ? Fate::kUncertain : Fate::kFailed;
      owner_.OnUnanswered(batch.Take(at), batch.RequestAt(at), fate);
    }
    // A request that was given up must not run after those that its client sends next.
    if (batch.unanswered == unanswered) continue;
    link_.Get()->Send(MessageType::kWithdraw,
                      [&](Buffer& out) { AppendVarints(out, each->first); });
  }
}

void WorkerChannel::OnLost() {
  const std::unique_ptr<Batch> unsent = std::move(open_);
  const Batches lost = std::exchange(sent_, {});
  // A read that ran again could see a write that its client sent after it.
  absl::flat_hash_map<ReplySink*, uint64_t> last_write;
  for (const auto& [id, batch] : lost) {
    for (size_t at = 0; at < batch->tickets.size(); ++at) {
      const Ticket& ticket = batch->tickets[at];
      if (ticket.sink == nullptr || !batch->WritesAt(at)) continue;
      last_write[ticket.sink] = std::max(last_write[ticket.sink], ticket.sequence);
    }
  }
  for (const auto& [id, batch] : lost) {
    for (size_t at = 0; at < batch->tickets.size(); ++at) {
      const Ticket& ticket = batch->tickets[at];
      if (ticket.sink == nullptr) continue;
      Fate fate = ticket.sequence < last_write[ticket.sink] ? Fate::kFailed : Fate::kLostRead;
      if (batch->WritesAt(at)) fate = Fate::kUncertain;
      owner_.OnUnanswered(ticket, batch->RequestAt(at), fate);
    }
  }
  for (size_t at = 0; unsent && at < unsent->tickets.size(); ++at) {
    owner_.OnUnanswered(unsent->tickets[at], unsent->RequestAt(at), Fate::kRefused);
  }
}

}  // namespace ridge
