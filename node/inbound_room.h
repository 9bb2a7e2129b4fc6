#pragma once

#include <cstddef>
#include <list>
#include <memory>

#include "node/group_commit.h"
#include "protocol/link.h"

namespace ridge {

// Finds memory for the large messages that other processes send one worker. The process takes them
// one at a time: a link pauses until the last one is logged and the hot tier has made room. That
// waits for no other process, so nodes that send each other large messages cannot block each other.
class InboundRoom {
 public:
  // A message waits this long for its turn, since its link carries other shards' messages too. And
  // it keeps the turn no longer, since its sender may have stopped.
  static constexpr Duration kPatience{3000};

  InboundRoom(const WorkerContext& context, const GroupCommit& commit);
  InboundRoom(const InboundRoom&) = delete;
  InboundRoom& operator=(const InboundRoom&) = delete;
  ~InboundRoom();

  // A message of this size has begun to arrive on `link`.
  void Expect(Link& link, size_t bytes);
  void LinkClosed(const Link& link);

 private:
  struct Message {
    enum class Stage { kWaiting, kClaimed, kArriving };

    Link* link;  // Null once it is closed.
    size_t bytes;
    Instant deadline;
    Stage stage = Stage::kWaiting;
    bool has_turn = false;
    uint64_t handled_before = 0;
  };

  void Poll();
  // Returns whether it is done with.
  bool Advance(Message& message, Instant now);
  void Release(const Message& message);

  const WorkerContext& context_;
  const GroupCommit& commit_;
  std::list<Message> messages_;
  EndOfTurn poll_;
  std::unique_ptr<Subscription> timer_;  // While there is anything to do.
};

}  // namespace ridge
