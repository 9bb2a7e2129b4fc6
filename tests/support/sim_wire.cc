#include "tests/support/sim_wire.h"

#include <algorithm>

#include "tests/support/sim_network.h"

namespace ridge {
namespace {

// How long after a route has opened TCP may take to notice.
constexpr Duration kResendWithin{200};

}  // namespace

size_t SimWire::BacklogOf(int side) const {
  return std::max(ends_[1 - side].inbox.size(), SimStream::kWindowBytes) - SimStream::kWindowBytes;
}

void SimWire::Reset(int side) {
  ends_[side].owed_error = true;
  Wake(side);
}

void SimWire::ResetAtOnce(int side) {
  End& self = ends_[side];
  self.route = nullptr;
  self.stalled_until = {};
  self.waking = false;
  Reset(side);
}

void SimWire::Wake(int side) {
  const End& self = ends_[side];
  if (self.waking || self.loop == nullptr) return;
  WakeAfter(side, self.route != nullptr ? self.route->DrawDelay(scheduler_) : Duration(0));
}

void SimWire::WakeAfter(int side, Duration delay) {
  ends_[side].waking = true;
  scheduler_.After(delay + scheduler_.DrawDelay(), [wire = shared_from_this(), side] {
    SimLoop* loop = wire->ends_[side].loop;
    if (loop == nullptr) return;
    Task deliver = [wire, side] { wire->Deliver(side); };
    // Waiting lets it share a turn with other connections.
    wire->scheduler_.OneIn(3) ? loop->Post(std::move(deliver)) : loop->Wake(std::move(deliver));
  });
}

void SimWire::Deliver(int side) {
  End& self = ends_[side];
  self.waking = false;
  if (self.handler == nullptr) return;
  const Instant open_at =
      std::max(self.stalled_until, self.route != nullptr ? self.route->blocked_until : Instant());
  if (open_at > scheduler_.Now()) {
    return WakeAfter(side, open_at - scheduler_.Now() + scheduler_.UpTo(kResendWithin));
  }
  if (self.owed_error) return std::exchange(self.handler, nullptr)->OnError("connection reset");
  if (self.owed_drained && BacklogOf(side) == 0) {
    self.owed_drained = false;
    Wake(side);
    return self.handler->OnDrained();
  }
  if (self.paused) return;
  if (self.inbox.empty()) {
    if (std::exchange(self.owed_end, false)) self.handler->OnEnd();
    return;
  }
  const size_t most =
      std::min({self.inbox.size(), SimStream::kWindowBytes, self.handler->NextReadBytes()});
  if (most == 0) return Wake(side);
  const std::string piece(self.inbox.data(),
                          chops_ && scheduler_.OneIn(4) ? 1 + scheduler_.Below(most) : most);
  self.inbox.Consume(piece.size());
  if (!self.inbox.empty() || self.owed_end) Wake(side);
  if (ends_[1 - side].owed_drained) Wake(1 - side);
  scheduler_.Record(piece);
  self.handler->OnData(piece);
}

}  // namespace ridge
