#include "tests/support/sim_wire.h"

#include <algorithm>

#include "tests/support/sim_network.h"

namespace ridge {

size_t SimWire::BacklogOf(int side) const {
  return std::max(ends_[1 - side].inbox.size(), SimStream::kWindowBytes) - SimStream::kWindowBytes;
}

void SimWire::Reset(int side) {
  ends_[side].owed_error = true;
  Wake(side);
}

void SimWire::Wake(int side) {
  if (std::exchange(ends_[side].waking, true)) return;
  scheduler_.Soon([wire = shared_from_this(), side] {
    if (Loop* loop = wire->ends_[side].loop) loop->Post([wire, side] { wire->Deliver(side); });
  });
}

void SimWire::Deliver(int side) {
  End& self = ends_[side];
  self.waking = false;
  if (self.handler == nullptr) return;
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
  self.handler->OnData(piece);
}

}  // namespace ridge
