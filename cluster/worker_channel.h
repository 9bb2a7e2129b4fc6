#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <map>
#include <memory>

#include "cluster/outbound_link.h"
#include "cluster/sent_batch.h"

namespace ridge {

// A router's requests to one worker. Those of one turn leave as one batch, which is kept until each
// of them is answered.
class WorkerChannel final : private OutboundLink::Handler {
 public:
  // A link that has let requests down and is silent for this long is dialled anew: after a
  // partition, TCP may wait for minutes before it tries again.
  static constexpr Duration kMaxSilence{1000};

  enum class Fate {
    kAgain,      // To be sent again.
    kPostponed,  // The same, once its sink has room for replies.
    kFailed,     // Has changed nothing, and cannot be run again in its time or its order.
    kUncertain,  // May have been applied, and there is no asking.
  };

  class Owner {
   public:
    virtual ~Owner() = default;
    // `request` is still encoded. `header` replaces its own, and has kRetry if it is in doubt.
    virtual void OnUnanswered(const Ticket& ticket, RequestHeader header, std::string_view request,
                              Fate fate) = 0;
    virtual void OnChannelReady() = 0;
    // After its requests have come back.
    virtual void OnChannelLost(const WorkerChannel& channel) = 0;
  };

  WorkerChannel(const Caller& caller, Endpoint endpoint, const ReplyLimits& limits, Owner& owner);

  // Whether requests can be added now; dials if need be. Within one call from the loop, the answer
  // does not change.
  bool Ready() { return open_ != nullptr || CanOpen(); }
  // The link is being made, and may soon be ready.
  bool Connecting() { return link_.Get() != nullptr; }
  bool welcomed() const { return link_.welcomed(); }

  // It is Ready. `encode` appends the request to a Buffer, with the header that it is given.
  // Returns whether it has kKeep, which a read may yet get from a later write.
  template <typename Encode>
  bool Add(const Ticket& ticket, RequestHeader header, Encode encode) {
    if (open_ == nullptr || open_->tickets.back().sink != ticket.sink) {
      StartRun();
      header.flags |= RequestHeader::kStartsRun;
    }
    const bool writes = header.Has(RequestHeader::kWrites);
    if (writes && keeps_) {
      header.flags |= RequestHeader::kKeep;
      reads_before_writes_ |= run_reads_;
    }
    run_reads_ |= !writes;
    open_->tickets.push_back(ticket);
    open_->starts.push_back(static_cast<uint32_t>(open_->requests.size()));
    open_->first_deadline = std::min(open_->first_deadline, ticket.deadline);
    encode(open_->requests, header);
    return header.Has(RequestHeader::kKeep);
  }
  // Sends the open batch without waiting for the end of the turn.
  void Flush();

  // The caller has a new map, and flushed before it took that. Takes back the requests that were
  // routed before their shard's present epoch began.
  void MapChanged(absl::FunctionRef<Epoch(Slot)> epoch_of);
  // Takes back every request.
  void Close() { link_.Reset("it has left the map"); }
  // Gives up on the requests whose deadlines have passed, and on a silent link.
  void Tick(Instant now);

  // Visits the requests with kKeep that have been sent and are unanswered.
  void ForEachKept(absl::FunctionRef<void(RequestHeader)> visit) const;
  // It is welcomed. `floors` are as in a kConfirm.
  void Confirm(std::string_view floors);

 private:
  using Batches = std::map<uint64_t, std::unique_ptr<SentBatch>>;

  bool CanOpen();
  void EndCongestion();
  void StartRun();
  Batches::iterator NextAfter(Batches::iterator batch);
  void GiveBack(SentBatch& batch, size_t position, RequestHeader header, Fate fate);
  void Refused(SentBatch& batch, const Answer& answer);
  void TakeBack(SentBatch& batch, size_t position);
  void Expire(Instant now);

  void OnWelcome() override;
  bool OnMessage(MessageType type, std::string_view body) override;
  void OnLost() override;

  const Caller& caller_;
  const ReplyLimits& limits_;
  Owner& owner_;
  OutboundLink link_;
  bool in_process_ = false;
  // False if the worker has the only copy and can die only together with the router.
  bool keeps_ = true;

  std::unique_ptr<SentBatch> open_;
  bool run_reads_ = false;
  bool reads_before_writes_ = false;  // In a run of the open batch.
  std::unique_ptr<SentBatch> spare_;
  Batches sent_;
  uint64_t last_batch_id_ = 0;
  size_t usual_reply_bytes_ = 0;  // The mean of the latest replies.
  // Its backlog was too long. Remembered, since another thread may shorten it at any moment.
  bool congested_ = false;

  bool heard_ = false;    // Since the last tick.
  bool suspect_ = false;  // It has let a request down since it was last heard.
  Instant silent_since_;  // While it owed an answer.
  EndOfTurn flush_;
};

}  // namespace ridge
