#pragma once

#include <cstddef>
#include <deque>
#include <memory>

#include "node/group_commit.h"
#include "protocol/link.h"

namespace ridge {

// Finds memory for the large messages that other processes send one worker. The process takes them
// one at a time: a link pauses until the last one is logged and the hot tier has made room. That
// waits for no other process, so nodes that send each other large messages cannot block each other.
class InboundRoom {
 public:
  // After this a message is taken regardless, since its link carries other shards' messages too.
  static constexpr Duration kPatience{3000};

  InboundRoom(const WorkerContext& context, const GroupCommit& commit);
  InboundRoom(const InboundRoom&) = delete;
  InboundRoom& operator=(const InboundRoom&) = delete;
  ~InboundRoom() { Release(); }

  // A message of this size has begun to arrive on `link`.
  void Expect(Link& link, size_t bytes);
  void LinkClosed(const Link& link);

 private:
  struct Waiting {
    Link* link;
    size_t bytes;
    Instant give_up_at;
  };

  void Poll();
  void Release();

  const WorkerContext& context_;
  const GroupCommit& commit_;
  std::deque<Waiting> waiting_;
  size_t claimed_ = 0;  // For the first that waits, or for the one that is arriving.
  bool arriving_ = false;
  const Link* arriving_on_ = nullptr;  // Null once it is closed.
  uint64_t handled_before_ = 0;
  EndOfTurn poll_;
  std::unique_ptr<Subscription> timer_;  // While there is anything to do.
};

}  // namespace ridge
