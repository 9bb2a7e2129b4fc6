#include "tests/support/sim_network.h"

#include <algorithm>

#include "tests/support/sim_wire.h"

namespace ridge {

SimStream::~SimStream() {
  SimWire::End& self = wire_->end(side_);
  self.loop = nullptr;
  self.handler = nullptr;
  wire_->end(1 - side_).inbox.Truncate(wire_->end(1 - side_).inbox.size() - backlog());
  if (self.closes_silently) return;
  // As in TCP, closing with bytes unread resets the connection.
  self.inbox.empty() ? EndWriting() : wire_->Reset(1 - side_);
}

void SimStream::Start(Handler& handler) {
  wire_->end(side_).handler = &handler;
  wire_->Wake(side_);
}

void SimStream::PauseReading(bool paused) {
  if (std::exchange(wire_->end(side_).paused, paused) && !paused) wire_->Wake(side_);
}

void SimStream::Write(Buffer& bytes) {
  SimWire::End& other = wire_->end(1 - side_);
  if (other.loop == nullptr) {
    wire_->Reset(side_);
  } else {
    other.inbox.Append(bytes.view());
    wire_->end(side_).owed_drained |= backlog() > 0;
    wire_->Wake(1 - side_);
  }
  bytes.Clear();
}

size_t SimStream::backlog() const { return wire_->BacklogOf(side_); }

size_t SimStream::unread() const { return wire_->end(side_).inbox.size(); }

void SimStream::EndWriting() {
  wire_->end(1 - side_).owed_end = true;
  wire_->Wake(1 - side_);
}

void SimNetwork::Listen(Address address, SimLoop& loop, Acceptor accept) {
  listeners_[address] = {&loop, std::move(accept)};
}

void SimNetwork::StopListening(int host) {
  std::erase_if(listeners_, [host](const auto& each) { return each.first.first == host; });
}

std::unique_ptr<SimStream> SimNetwork::Connect(int from_host, SimLoop& loop, Address to) {
  const auto wire = std::make_shared<SimWire>(scheduler_, chops_);
  wire->end(0) = {.host = from_host, .loop = &loop, .route = &route(to.first, from_host)};
  wire->end(1) = {.host = to.first, .route = &route(from_host, to.first)};
  const auto listener = listeners_.find(to);
  if (wire->end(1).route->RefusesAt(scheduler_.Now())) {
    wire->ResetAtOnce(0);
  } else if (listener == listeners_.end()) {
    wire->Reset(0);
  } else {
    auto& wires = wires_[std::minmax(from_host, to.first)];
    std::erase_if(wires, [](const auto& each) { return each.expired(); });
    wires.push_back(wire);
    wire->end(1).loop = listener->second.loop;
    listener->second.loop->Post(
        [accept = listener->second.accept, end = std::make_unique<SimStream>(wire, 1)]() mutable {
          accept(std::move(end));
        });
  }
  return std::make_unique<SimStream>(wire, 0);
}

std::vector<std::pair<std::shared_ptr<SimWire>, int>> SimNetwork::WiresBetween(int host,
                                                                               int other_host) {
  std::vector<std::pair<std::shared_ptr<SimWire>, int>> found;
  for (const auto& each : wires_[std::minmax(host, other_host)]) {
    if (const std::shared_ptr<SimWire> wire = each.lock()) {
      found.emplace_back(wire, wire->end(0).host == host ? 0 : 1);
    }
  }
  return found;
}

void SimNetwork::Break(int host, int other_host) {
  for (const auto& [wire, side] : WiresBetween(host, other_host)) {
    wire->ResetAtOnce(0);
    wire->ResetAtOnce(1);
  }
}

void SimNetwork::StallOne(int from_host, int to_host, Duration time, bool resets) {
  const auto wires = WiresBetween(from_host, to_host);
  if (wires.empty()) return;
  const auto& [wire, side] = wires[scheduler_.Below(wires.size())];
  wire->end(1 - side).stalled_until = scheduler_.Now() + time;
  if (!resets) return;
  scheduler_.After(scheduler_.UpTo(time),
                   [broken = wire, sender = side] { broken->ResetAtOnce(sender); });
}

void SimNetwork::LoseGoodbyes(int host, int other_host) {
  for (const auto& [wire, side] : WiresBetween(host, other_host)) {
    wire->end(side).closes_silently = true;
  }
}

}  // namespace ridge
