#include "tests/support/sim_network.h"

#include <algorithm>

#include "tests/support/sim_wire.h"

namespace ridge {

SimStream::~SimStream() {
  SimWire::End& self = wire_->end(side_);
  self.loop = nullptr;
  self.handler = nullptr;
  wire_->end(1 - side_).inbox.Truncate(wire_->end(1 - side_).inbox.size() - backlog());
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

void SimNetwork::Listen(Address address, Loop& loop, Acceptor accept) {
  listeners_[address] = {&loop, std::move(accept)};
}

void SimNetwork::StopListening(int host) {
  std::erase_if(listeners_, [host](const auto& each) { return each.first.first == host; });
}

std::unique_ptr<SimStream> SimNetwork::Connect(int from_host, Loop& loop, Address to) {
  const auto listener = listeners_.find(to);
  Loop* far_loop = listener == listeners_.end() ? nullptr : listener->second.loop;
  const auto wire = std::make_shared<SimWire>(scheduler_, chops_, &loop, far_loop);
  if (far_loop == nullptr) {
    wire->Reset(0);
  } else {
    std::erase_if(wires_, [](const auto& each) { return each.second.expired(); });
    wires_.emplace(std::minmax(from_host, to.first), wire);
    far_loop->Post(
        [accept = listener->second.accept, end = std::make_unique<SimStream>(wire, 1)]() mutable {
          accept(std::move(end));
        });
  }
  return std::make_unique<SimStream>(wire, 0);
}

void SimNetwork::Break(int host, int other_host) {
  for (auto [each, end] = wires_.equal_range(std::minmax(host, other_host)); each != end; ++each) {
    if (const std::shared_ptr<SimWire> wire = each->second.lock()) {
      wire->Reset(0);
      wire->Reset(1);
    }
  }
}

}  // namespace ridge
