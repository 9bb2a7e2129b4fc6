#include "node/inbound_room.h"

#include <algorithm>

namespace ridge {
namespace {

constexpr Duration kPollEvery{2};
// The least that the hot tier is given to shrink for a message.
constexpr Duration kTimeToMakeRoom{250};

}  // namespace

InboundRoom::InboundRoom(const WorkerContext& context, const GroupCommit& commit)
    : context_(context), commit_(commit), poll_(context.loop, [this] { Poll(); }) {}

InboundRoom::~InboundRoom() {
  for (const Message& message : messages_) Release(message);
}

void InboundRoom::Expect(Link& link, size_t bytes) {
  if (bytes <= context_.memory.transit_limit() / 2) return;
  link.PauseReading(true);
  messages_.push_back({&link, bytes, context_.loop.clock().Now() + kPatience});
  poll_.Request();
}

void InboundRoom::LinkClosed(const Link& link) {
  for (Message& message : messages_) {
    if (message.link == &link) message.link = nullptr;
  }
}

void InboundRoom::Poll() {
  const Instant now = context_.loop.clock().Now();
  for (auto each = messages_.begin(); each != messages_.end();) {
    const bool done = Advance(*each, now);
    if (done) Release(*each);
    each = done ? messages_.erase(each) : std::next(each);
  }
  if (messages_.empty()) return timer_.reset();
  if (!timer_) timer_ = context_.loop.Every(kPollEvery, [this] { poll_.Request(); });
}

bool InboundRoom::Advance(Message& message, Instant now) {
  using Stage = Message::Stage;
  MemoryBudget& memory = context_.memory;
  const bool overdue = now >= message.deadline;
  if (message.stage == Stage::kArriving) {
    const bool arrived =
        message.link == nullptr || message.link->handled_bytes() > message.handled_before;
    return overdue || (arrived && commit_.unsynced_bytes() < message.bytes / 2);
  }
  if (message.link == nullptr) return true;
  if (message.stage == Stage::kWaiting) {
    message.has_turn = memory.TakeInboundTurn();
    if (!message.has_turn && !overdue) return false;
    memory.AddTransit(static_cast<int64_t>(message.bytes));
    message.stage = Stage::kClaimed;
    message.deadline = std::max(message.deadline, now + kTimeToMakeRoom);
  }
  if (memory.overdrawn() && now < message.deadline) return false;
  message.stage = Stage::kArriving;
  message.deadline = now + kPatience;
  message.handled_before = message.link->handled_bytes();
  message.link->PauseReading(false);
  return false;
}

void InboundRoom::Release(const Message& message) {
  if (message.stage == Message::Stage::kWaiting) return;
  context_.memory.AddTransit(-static_cast<int64_t>(message.bytes));
  if (message.has_turn) context_.memory.EndInboundTurn();
}

}  // namespace ridge
