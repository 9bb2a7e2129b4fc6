#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "cluster/slot_index.h"
#include "cluster/worker_channel.h"

namespace ridge {

// Takes requests to the primaries of their slots. A request that was certainly not run is tried
// again until the timeout, and then gets -TRYAGAIN; a write whose outcome is unknown gets
// -UNCERTAIN. Belongs to one loop, which does not run again once it is destroyed.
//
// Requests on one slot take effect in the order sent, provided that their sink sends them within
// one call from the loop, and no more until they are all answered.
class ShardClient final : private WorkerChannel::Owner {
 public:
  static constexpr Duration kRetryEvery{10};
  static constexpr Duration kAskTimeout{1000};
  static constexpr size_t kBytesPerExtraSecond = size_t{16} << 20;

  ShardClient(Loop& loop, Dialer& dialer, const MemoryBudget& memory, Duration timeout);

  // `map` is formed. Nothing is sent before the first one.
  void MapChanged(std::shared_ptr<const ShardMap> map);
  const std::shared_ptr<const ShardMap>& map() const { return caller_.map; }

  void set_small_reply_bytes(size_t bytes) { limits_.small = bytes; }

  // Starts the clock for the requests that follow.
  // A huge one has time on top for its `bytes` to reach every disk.
  void StartTimeout(size_t bytes = 0) {
    deadline_ =
        caller_.loop.clock().Now() + timeout_ + std::chrono::seconds(bytes / kBytesPerExtraSecond);
  }

  void Send(RequestHeader header, Args args, ReplySink& sink, uint32_t tag) {
    const Ticket ticket{&sink, tag, true, ++last_sequence_, deadline_};
    WorkerChannel& channel = *primaries_[ShardNumberOf(header.slot)];
    if (!channel.Ready()) [[unlikely]] {
      return Wait(ticket, header, args, nullptr);
    }
    channel.Add(ticket, [&](Buffer& out) { AppendRequest(out, header, args); });
  }

  // Like Send, but the request waits until `sink` has room. Its other requests on the slot do too.
  void SendLater(RequestHeader header, Args args, ReplySink& sink, uint32_t tag) {
    Wait({&sink, tag, true, ++last_sequence_, deadline_}, header, args, nullptr);
  }
  // A sink may have more room than it had.
  void RetrySoon() {
    if (!waiting_.empty()) retry_.Request();
  }

  // Asks one worker of the map, and fails soon if it does not answer.
  void Ask(Endpoint endpoint, const CommandSpec& command, ReplySink& sink, uint32_t tag);

  // The position in the map's list of the shard that holds `slot`.
  size_t ShardNumberOf(Slot slot) const { return slots_.NumberOf(slot); }

  // Called every kRetryEvery.
  void Tick();

 private:
  struct Waiting {
    Ticket ticket;
    std::string request;
    WorkerChannel* only = nullptr;  // For Ask.
    bool postponed = false;
    SinkRoom needs = SinkRoom::kSmall;
  };

  WorkerChannel& ChannelTo(Endpoint endpoint);
  void Wait(const Ticket& ticket, RequestHeader header, Args args, WorkerChannel* only);
  void Retry();
  void OnUnanswered(const Ticket& ticket, std::string_view request,
                    WorkerChannel::Fate fate) override;
  void OnChannelReady() override { retry_.Request(); }

  Caller caller_;
  const MemoryBudget& memory_;
  ReplyLimits limits_;
  const Duration timeout_;
  Instant deadline_;
  uint64_t last_sequence_ = 0;
  absl::btree_map<Endpoint, std::unique_ptr<WorkerChannel>> channels_;
  SlotIndex slots_;
  std::vector<WorkerChannel*> primaries_;
  std::vector<Waiting> waiting_;
  bool retry_posted_ = false;
  EndOfTurn retry_;
};

}  // namespace ridge
