#include "cluster/shard_client.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/random.h"

namespace ridge {
namespace {

constexpr std::string_view kTryAgain =
    "-TRYAGAIN the shard is unavailable and the command was not applied; see RIDGE STATUS\r\n";
constexpr std::string_view kUncertain =
    "-UNCERTAIN the shard did not answer and the command may have been applied\r\n";

// A request that is postponed with no reply before it in its run needs more room than it was given.
SinkRoom RoomAfterPostponing(RequestHeader header) {
  if (!header.Has(RequestHeader::kStartsRun)) return SinkRoom::kSmall;
  return header.Has(RequestHeader::kSmallReplies) ? SinkRoom::kShared : SinkRoom::kLarge;
}

}  // namespace

ShardClient::ShardClient(Loop& loop, Dialer& dialer, MapKeeper& keeper, const MemoryBudget& memory,
                         Duration timeout)
    : caller_{.loop = loop, .dialer = dialer, .id = RandomId()},
      memory_(memory),
      limits_{.largest = std::min(kMaxReplyBytes, memory.max_message_bytes())},
      timeout_(timeout),
      editor_(loop, keeper, timeout),
      retry_(loop, [this] { Retry(); }) {}

void ShardClient::Ask(Endpoint endpoint, const CommandSpec& command, ReplySink& sink,
                      uint32_t tag) {
  const Ticket ticket{&sink, tag, false, ++last_sequence_,
                      caller_.loop.clock().Now() + kAskTimeout};
  Wait(ticket, {.command = command.id()}, {&command.name, 1}, endpoint);
  retry_.Request();
}

void ShardClient::Wait(const Ticket& ticket, RequestHeader header, Args args,
                       std::optional<Endpoint> only) {
  Buffer request;
  AppendRequest(request, header, args);
  waiting_.push_back({ticket, header, std::string(request.view()), only});
}

// For a wait that is not the shard's doing. A request in doubt gets no more time, since its shard
// keeps all later replies for as long as it waits.
void ShardClient::Prolong(Waiting& waiting, Instant now) const {
  if (!waiting.in_doubt()) waiting.ticket.deadline = now + timeout_;
}

// Requests that were taken back leave together with the later ones on their slots, which could
// otherwise overtake them.
void ShardClient::EndPostponements() {
  for (Waiting& each : waiting_) each.postponed = false;
}

void ShardClient::OnUnanswered(const Ticket& ticket, RequestHeader header, std::string_view request,
                               WorkerChannel::Fate fate) {
  using Fate = WorkerChannel::Fate;
  if (fate == Fate::kUncertain) return ticket.sink->OnReply(ticket.tag, kUncertain);
  if (fate == Fate::kFailed || !ticket.retry) return ticket.sink->OnReply(ticket.tag, kTryAgain);
  waiting_.push_back({ticket, header, std::string(request)});
  if (fate != Fate::kPostponed) return;
  waiting_.back().postponed = true;
  waiting_.back().needs = RoomAfterPostponing(header);
  Prolong(waiting_.back(), caller_.loop.clock().Now());
  // In a later turn: with a worker on this loop, this one would otherwise never end.
  if (std::exchange(retry_posted_, true)) return;
  caller_.loop.Post([this] {
    retry_posted_ = false;
    retry_.Request();
  });
}

void ShardClient::Tick() {
  const Instant now = caller_.loop.clock().Now();
  for (const auto& [endpoint, channel] : channels_) channel->Tick(now);
  if (now >= hurry_until_) hurry_.reset();
  editor_.Tick();
  Confirm();
  RetrySoon();
}

// Null if it is for a worker that has left the map.
WorkerChannel* ShardClient::ChannelFor(const Waiting& waiting) const {
  if (!waiting.only) return routes_[ShardNumberOf(waiting.header.slot)].primary;
  const auto found = channels_.find(*waiting.only);
  return found == channels_.end() ? nullptr : found->second.get();
}

void ShardClient::Retry() {
  const Instant now = caller_.loop.clock().Now();
  std::vector<Waiting> due = std::exchange(waiting_, {});
  const auto sequence = [](const Waiting& each) { return each.ticket.sequence; };
  if (!std::ranges::is_sorted(due, {}, sequence)) std::ranges::sort(due, {}, sequence);
  // Failures are told last: a reply can change whether its sink has room, and all of one sink's
  // requests must go or stay together.
  std::vector<std::pair<Ticket, std::string_view>> failed;
  // Postponed requests go only to the worker that owes their sink its next reply, so that no
  // worker runs far ahead of another.
  struct Plan {
    SinkRoom room;  // Read once, since other threads change it.
    const WorkerChannel* owing = nullptr;
  };
  absl::flat_hash_map<const ReplySink*, Plan> plans;
  for (Waiting& each : due) {
    ReplySink& sink = *each.ticket.sink;
    WorkerChannel* const channel = ChannelFor(each);
    const bool next = sink.IsNext(each.ticket.tag);
    if (next && !sink.IsGone()) sink.NeedRoom(each.needs);
    const auto [found, added] = plans.try_emplace(&sink);
    Plan& plan = found->second;
    if (added) plan.room = sink.room();
    if (next && plan.room >= each.needs) plan.owing = channel;
    const bool ahead = each.postponed && plan.owing != channel;
    const bool given_up = sink.IsGone() || (next && sink.HasWaitedEnough());
    const bool lacks_room = plan.room == SinkRoom::kNone || ahead;
    if (lacks_room) Prolong(each, now);
    const bool unreachable = each.only && (channel == nullptr || !channel->Connecting());
    if (now >= each.ticket.deadline || given_up || unreachable) {
      const bool uncertain = each.in_doubt() && each.header.Has(RequestHeader::kWrites);
      failed.emplace_back(each.ticket, uncertain ? kUncertain : kTryAgain);
    } else if (!lacks_room && channel->Ready()) {
      Resend(each, *channel, plan.room, next);
    } else {
      waiting_.push_back(std::move(each));
    }
  }
  for (const auto& [ticket, error] : failed) ticket.sink->OnReply(ticket.tag, error);
}

void ShardClient::Resend(Waiting& waiting, WorkerChannel& channel, SinkRoom room, bool next) {
  RequestHeader header = waiting.header;
  header.flags &=
      ~(RequestHeader::kStartsRun | RequestHeader::kSmallReplies | RequestHeader::kLargeReply);
  if (room == SinkRoom::kSmall) header.flags |= RequestHeader::kSmallReplies;
  if (room == SinkRoom::kLarge && next) header.flags |= RequestHeader::kLargeReply;
  if (!waiting.in_doubt()) header.id = ++last_id_;
  const bool kept = channel.Add(waiting.ticket, header, [&](Buffer& out, RequestHeader sent) {
    PutFixed(waiting.request.data(), sent);
    out.Append(waiting.request);
  });
  if (kept) routes_[ShardNumberOf(header.slot)].last_kept = last_id_;
  std::string().swap(waiting.request);
}

}  // namespace ridge
