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
  if ((header.flags & RequestHeader::kStartsRun) == 0) return SinkRoom::kSmall;
  return (header.flags & RequestHeader::kSmallReplies) != 0 ? SinkRoom::kShared : SinkRoom::kLarge;
}

}  // namespace

ShardClient::ShardClient(Loop& loop, Dialer& dialer, const MemoryBudget& memory, Duration timeout)
    : caller_{.loop = loop, .dialer = dialer, .id = RandomId()},
      memory_(memory),
      limits_{.largest = std::min(kMaxReplyBytes, memory.max_message_bytes())},
      timeout_(timeout),
      retry_(loop, [this] { Retry(); }) {}

WorkerChannel& ShardClient::ChannelTo(Endpoint endpoint) {
  std::unique_ptr<WorkerChannel>& channel = channels_[endpoint];
  WorkerChannel::Owner& owner = *this;
  if (!channel) channel = std::make_unique<WorkerChannel>(caller_, endpoint, limits_, owner);
  return *channel;
}

void ShardClient::MapChanged(std::shared_ptr<const ShardMap> map) {
  caller_.map = std::move(map);
  for (const NodeInfo& node : caller_.map->nodes) {
    for (uint16_t worker = 0; worker < node.workers; ++worker) ChannelTo({node.id, worker});
  }
  // Every worker may answer at once.
  limits_.shared = std::max(kSmallReplyBytes, memory_.transit_limit() / channels_.size());
  slots_ = SlotIndex(*caller_.map);
  primaries_.clear();
  for (const ShardConfig& shard : caller_.map->shards) {
    primaries_.push_back(&ChannelTo(caller_.map->EndpointOf(shard, shard.primary())));
  }
  retry_.Request();
}

void ShardClient::Ask(Endpoint endpoint, const CommandSpec& command, ReplySink& sink,
                      uint32_t tag) {
  const Ticket ticket{&sink, tag, false, ++last_sequence_,
                      caller_.loop.clock().Now() + kAskTimeout};
  Wait(ticket, {.command = command.id()}, {&command.name, 1}, channels_.at(endpoint).get());
  retry_.Request();
}

void ShardClient::Wait(const Ticket& ticket, RequestHeader header, Args args, WorkerChannel* only) {
  Buffer request;
  AppendRequest(request, header, args);
  waiting_.push_back({ticket, std::string(request.view()), only});
}

void ShardClient::OnUnanswered(const Ticket& ticket, std::string_view request,
                               WorkerChannel::Fate fate) {
  using Fate = WorkerChannel::Fate;
  if (fate == Fate::kUncertain) return ticket.sink->OnReply(ticket.tag, kUncertain);
  if (fate == Fate::kFailed || !ticket.retry) return ticket.sink->OnReply(ticket.tag, kTryAgain);
  waiting_.push_back({ticket, std::string(request), nullptr, fate == Fate::kPostponed});
  if (fate != Fate::kPostponed) return;
  waiting_.back().needs = RoomAfterPostponing(LoadFixed<RequestHeader>(request.data()));
  waiting_.back().ticket.deadline = caller_.loop.clock().Now() + timeout_;
  // In a later turn: with a worker on this loop, this one would otherwise never end.
  if (std::exchange(retry_posted_, true)) return;
  caller_.loop.Post([this] {
    retry_posted_ = false;
    retry_.Request();
  });
}

void ShardClient::Tick() {
  const Instant now = caller_.loop.clock().Now();
  for (const auto& [endpoint, channel] : channels_) channel->Expire(now);
  RetrySoon();
}

void ShardClient::Retry() {
  const Instant now = caller_.loop.clock().Now();
  std::vector<Waiting> due = std::exchange(waiting_, {});
  const auto sequence = [](const Waiting& each) { return each.ticket.sequence; };
  if (!std::ranges::is_sorted(due, {}, sequence)) std::ranges::sort(due, {}, sequence);
  // Failures are told last: a reply can change whether its sink has room, and all of one sink's
  // requests must go or stay together.
  std::vector<Ticket> failed;
  // Postponed requests go only to the worker that owes their sink its next reply, so that no
  // worker runs far ahead of another.
  struct Plan {
    SinkRoom room;  // Read once, since other threads change it.
    const WorkerChannel* owing = nullptr;
  };
  absl::flat_hash_map<const ReplySink*, Plan> plans;
  for (Waiting& each : due) {
    ReplySink& sink = *each.ticket.sink;
    auto header = LoadFixed<RequestHeader>(each.request.data());
    WorkerChannel& channel = each.only ? *each.only : *primaries_[ShardNumberOf(header.slot)];
    const bool next = sink.IsNext(each.ticket.tag);
    if (next && !sink.IsGone()) sink.NeedRoom(each.needs);
    const auto [found, added] = plans.try_emplace(&sink);
    Plan& plan = found->second;
    if (added) plan.room = sink.room();
    if (next && plan.room >= each.needs) plan.owing = &channel;
    const bool ahead = each.postponed && plan.owing != &channel;
    const bool given_up = sink.IsGone() || (next && sink.HasWaitedEnough());
    if ((plan.room == SinkRoom::kNone || ahead) && !given_up) {
      each.ticket.deadline = now + timeout_;  // The wait is not the shard's doing.
      waiting_.push_back(std::move(each));
    } else if (now >= each.ticket.deadline || given_up || (each.only && !channel.Connecting())) {
      failed.push_back(each.ticket);
    } else if (channel.Ready()) {
      header.flags &= ~(RequestHeader::kSmallReplies | RequestHeader::kLargeReply);
      if (plan.room == SinkRoom::kSmall) header.flags |= RequestHeader::kSmallReplies;
      if (plan.room == SinkRoom::kLarge && next) header.flags |= RequestHeader::kLargeReply;
      PutFixed(each.request.data(), header);
      channel.Add(each.ticket, [&](Buffer& out) { out.Append(each.request); });
      std::string().swap(each.request);
    } else {
      waiting_.push_back(std::move(each));
    }
  }
  for (const Ticket& ticket : failed) ticket.sink->OnReply(ticket.tag, kTryAgain);
}

}  // namespace ridge
