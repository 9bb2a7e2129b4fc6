#include "proxy/router_memory.h"

#include <algorithm>

#include "protocol/batch.h"

namespace ridge {
namespace {

constexpr size_t kLeastKeptBytes = 256;
// For one kind of buffer, over all the clients.
constexpr size_t kMostKeptBytes = size_t{2} << 20;

}  // namespace

RouterMemory::RouterMemory(ServerInfo& server, Task on_relief)
    : server_(server),
      on_relief_(std::move(on_relief)),
      lump_bytes_(static_cast<int64_t>(server.memory.transit_limit() / 32)) {
  Refresh();
}

void RouterMemory::Publish() {
  const int64_t change = held_ - std::exchange(published_, held_);
  if (change != 0) server_.memory.AddTransit(change);
  if (change < 0) on_relief_();
}

void RouterMemory::Refresh() {
  Publish();
  const size_t clients = std::max<int64_t>(server_.clients, 1);
  const size_t shared = server_.memory.transit_limit();
  share_ = std::clamp(shared / clients, kLeastSmallReplyBytes, kSmallReplyBytes);
  keep_bytes_ = std::clamp(std::min(shared / 4, kMostKeptBytes) / clients, kLeastKeptBytes, share_);
}

MemoryClaim::~MemoryClaim() {
  Set(0);
  if (in_line()) memory_.server().line.Leave(place_);
}

void MemoryClaim::Join(Instant now, Task on_first) {
  place_ = memory_.server().line.Join(now, std::move(on_first));
  served_ = false;
  Review();
}

void MemoryClaim::Review() {
  MemoryLine& line = memory_.server().line;
  if (served_ && (!first_ || bytes_ <= std::max(brought_bytes_, 2 * memory_.share()))) {
    first_ = false;
    line.Leave(std::exchange(place_, 0));
  } else if (!first_ && line.IsFirst(place_)) {
    first_ = true;
    brought_bytes_ = bytes_;
    ShowAsFirst();
  }
}

void MemoryClaim::ShowAsFirst() {
  memory_.Publish();
  memory_.server().line.set_first_bytes(bytes_);
}

}  // namespace ridge
