#pragma once

#include <cstdint>
#include <string_view>

#include "base/clock.h"

namespace ridge {

// The memory that there is for a client's replies, from least to most.
enum class SinkRoom : uint8_t {
  kNone,
  kSmall,   // For runs with RequestHeader::kSmallReplies.
  kShared,  // For ordinary runs.
  kLarge,   // Also for one request with RequestHeader::kLargeReply.
};

// Receives the replies to requests. It outlives them: each gets exactly one reply, in time.
class ReplySink {
 public:
  virtual ~ReplySink() = default;
  // `reply` is RESP, valid during the call, which never comes from inside a call to send.
  virtual void OnReply(uint32_t tag, std::string_view reply) = 0;
  virtual SinkRoom room() const = 0;
  // Its next reply is held up, and needs this much room. Called at every retry.
  virtual void NeedRoom(SinkRoom needed) = 0;
  // That room has not come in time.
  virtual bool HasWaitedEnough() const = 0;
  // False if this reply would only be kept until an earlier one comes.
  virtual bool IsNext(uint32_t tag) const = 0;
  // Nobody will read its replies.
  virtual bool IsGone() const = 0;
};

// A request that has no reply yet.
struct Ticket {
  ReplySink* sink = nullptr;  // Null once it has one.
  uint32_t tag = 0;
  bool retry = true;      // False if it is meant for one worker, whatever the map says.
  uint64_t sequence = 0;  // Rises with each request of a router.
  Instant deadline;
};

}  // namespace ridge
