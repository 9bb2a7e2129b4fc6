#include "node/inbound_room.h"

namespace ridge {
namespace {

constexpr Duration kPollEvery{2};

}  // namespace

InboundRoom::InboundRoom(const WorkerContext& context, const GroupCommit& commit)
    : context_(context), commit_(commit), poll_(context.loop, [this] { Poll(); }) {}

void InboundRoom::Expect(Link& link, size_t bytes) {
  if (bytes <= context_.memory.transit_limit() / 2) return;
  link.PauseReading(true);
  waiting_.push_back({&link, bytes, context_.loop.clock().Now() + kPatience});
  poll_.Request();
}

void InboundRoom::LinkClosed(const Link& link) {
  if (arriving_on_ == &link) arriving_on_ = nullptr;
  if (!arriving_ && !waiting_.empty() && waiting_.front().link == &link) Release();
  std::erase_if(waiting_, [&](const Waiting& each) { return each.link == &link; });
}

void InboundRoom::Poll() {
  MemoryBudget& memory = context_.memory;
  const bool arrived = arriving_on_ == nullptr || arriving_on_->handled_bytes() > handled_before_;
  if (arriving_ && arrived && commit_.unsynced_bytes() < claimed_ / 2) Release();

  if (claimed_ == 0 && !waiting_.empty() && memory.TakeInboundTurn()) {
    claimed_ = waiting_.front().bytes;
    memory.AddTransit(static_cast<int64_t>(claimed_));
  }
  if (claimed_ > 0 && !arriving_ && !memory.overdrawn()) {
    arriving_ = true;
    arriving_on_ = waiting_.front().link;
    handled_before_ = arriving_on_->handled_bytes();
    waiting_.front().link->PauseReading(false);
    waiting_.pop_front();
  }
  while (!waiting_.empty() && context_.loop.clock().Now() >= waiting_.front().give_up_at) {
    if (!arriving_) Release();
    waiting_.front().link->PauseReading(false);
    waiting_.pop_front();
  }

  if (claimed_ == 0 && waiting_.empty()) return timer_.reset();
  if (!timer_) timer_ = context_.loop.Every(kPollEvery, [this] { poll_.Request(); });
}

void InboundRoom::Release() {
  if (claimed_ == 0) return;
  context_.memory.AddTransit(-static_cast<int64_t>(std::exchange(claimed_, 0)));
  context_.memory.EndInboundTurn();
  arriving_ = false;
  arriving_on_ = nullptr;
}

}  // namespace ridge
