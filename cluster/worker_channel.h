#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "cluster/outbound_link.h"
#include "protocol/batch.h"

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

// A router's requests to one worker. Those of one turn leave as one batch, which is kept until each
// of them is answered.
class WorkerChannel final : private OutboundLink::Handler {
 public:
  enum class Fate {
    kRefused,    // Not run.
    kPostponed,  // Not run, to keep its sink's replies within bounds.
    kLostRead,   // Unanswered, and running it again is safe.
    kFailed,     // Unanswered, has changed nothing, and cannot be run again in its order.
    kUncertain,  // Unanswered, and may have been applied.
  };

  class Owner {
   public:
    virtual ~Owner() = default;
    // `request` is still encoded.
    virtual void OnUnanswered(const Ticket& ticket, std::string_view request, Fate fate) = 0;
    virtual void OnChannelReady() = 0;
  };

  WorkerChannel(const Caller& caller, Endpoint endpoint, const ReplyLimits& limits, Owner& owner);

  // Whether requests can be added now; dials if need be. Within one call from the loop, the answer
  // does not change.
  bool Ready() { return open_ != nullptr || CanOpen(); }
  // The link is being made, and may soon be ready.
  bool Connecting() { return link_.Get() != nullptr; }

  // It is Ready. `encode` appends the request to the Buffer it is given.
  template <typename Encode>
  void Add(const Ticket& ticket, Encode encode) {
    const bool starts_run = open_ == nullptr || open_->tickets.back().sink != ticket.sink;
    if (starts_run) StartRun();
    const size_t start = open_->requests.size();
    open_->tickets.push_back(ticket);
    open_->starts.push_back(static_cast<uint32_t>(start));
    open_->first_deadline = std::min(open_->first_deadline, ticket.deadline);
    encode(open_->requests);
    char& flags = open_->requests.data()[start + offsetof(RequestHeader, flags)];
    flags = starts_run ? flags | RequestHeader::kStartsRun : flags & ~RequestHeader::kStartsRun;
  }

  // Gives up on the requests whose deadlines have passed.
  void Expire(Instant now);
  bool idle() const { return open_ == nullptr && sent_.empty(); }

 private:
  struct Batch {
    Buffer requests;
    std::vector<Ticket> tickets;
    std::vector<uint32_t> starts;
    size_t unanswered = 0;
    Instant first_deadline;

    std::string_view RequestAt(size_t position) const;
    bool WritesAt(size_t position) const;
    Ticket Take(size_t position);
  };
  using Batches = std::map<uint64_t, std::unique_ptr<Batch>>;

  bool CanOpen();
  void EndCongestion();
  void StartRun();
  void Flush();
  Batches::iterator NextAfter(Batches::iterator batch);

  void OnWelcome() override { owner_.OnChannelReady(); }
  bool OnMessage(MessageType type, std::string_view body) override;
  void OnLost() override;

  const ReplyLimits& limits_;
  Owner& owner_;
  OutboundLink link_;
  std::unique_ptr<Batch> open_;
  std::unique_ptr<Batch> spare_;
  Batches sent_;
  uint64_t last_batch_id_ = 0;
  size_t usual_reply_bytes_ = 0;  // The mean of the latest replies.
  // Its backlog was too long. Remembered, since another thread may shorten it at any moment.
  bool congested_ = false;
  EndOfTurn flush_;
};

}  // namespace ridge
