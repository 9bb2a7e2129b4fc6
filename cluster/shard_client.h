#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "cluster/map_editor.h"
#include "cluster/slot_index.h"
#include "cluster/worker_channel.h"

namespace ridge {

// Takes requests to the primaries of their slots, and sends each again until it is answered. One
// whose link breaks or whose shard gets another primary is in doubt: it keeps its id, by which the
// shard finds its reply if it has run. At the timeout, a write that is in doubt or in flight gets
// -UNCERTAIN, and any other request -TRYAGAIN. Belongs to one loop, which does not run again once
// it is destroyed.
//
// Requests on one slot take effect in the order sent, provided that their sink sends them within
// one call from the loop, and no more until they are all answered.
class ShardClient final : private WorkerChannel::Owner {
 public:
  static constexpr Duration kRetryEvery{10};
  static constexpr Duration kAskTimeout{1000};
  static constexpr size_t kBytesPerExtraSecond = size_t{16} << 20;

  ShardClient(Loop& loop, Dialer& dialer, MapKeeper& keeper, const MemoryBudget& memory,
              Duration timeout);

  // `map` is formed. Nothing is sent before the first one.
  void MapChanged(std::shared_ptr<const ShardMap> map);
  const std::shared_ptr<const ShardMap>& map() const { return caller_.map; }

  MapEditor& editor() { return editor_; }
  void set_small_reply_bytes(size_t bytes) { limits_.small = bytes; }

  // Starts the clock for the requests that follow.
  // A huge one has time on top for its `bytes` to reach every disk.
  void StartTimeout(size_t bytes = 0) {
    deadline_ =
        caller_.loop.clock().Now() + timeout_ + std::chrono::seconds(bytes / kBytesPerExtraSecond);
  }

  void Send(RequestHeader header, Args args, ReplySink& sink, uint32_t tag) {
    const Ticket ticket{&sink, tag, true, ++last_sequence_, deadline_};
    ShardRoute& route = routes_[ShardNumberOf(header.slot)];
    if (!route.primary->Ready()) [[unlikely]] {
      return Wait(ticket, header, args);
    }
    header.id = ++last_id_;
    const auto encode = [args](Buffer& out, RequestHeader sent) { AppendRequest(out, sent, args); };
    if (route.primary->Add(ticket, header, encode)) route.last_kept = last_id_;
  }

  // Like Send, but the request waits until `sink` has room. Its other requests on the slot do too.
  void SendLater(RequestHeader header, Args args, ReplySink& sink, uint32_t tag) {
    Wait({&sink, tag, true, ++last_sequence_, deadline_}, header, args);
  }
  // A sink may have more room than it had.
  void RetrySoon() {
    if (!waiting_.empty()) retry_.Request();
  }

  // Asks one worker of the map, and fails soon if it does not answer.
  void Ask(Endpoint endpoint, const CommandSpec& command, ReplySink& sink, uint32_t tag);

  // The position in the map's list of the shard that holds `slot`.
  size_t ShardNumberOf(Slot slot) const { return slots_.NumberOf(slot); }

  // Called every kRetryEvery, or less often while it is not used.
  void Tick();
  // Whether a request has been sent since the last call, or is waiting.
  bool WasUsed() {
    return std::exchange(seen_sequence_, last_sequence_) != last_sequence_ || !waiting_.empty();
  }

 private:
  struct ShardRoute {
    WorkerChannel* primary = nullptr;
    Epoch epoch{};
    uint64_t last_kept = 0;  // No reply with a higher id is kept there.
    uint64_t confirmed = 0;  // The last floor that was sent to this primary over this link.

    bool CanConfirm() const {
      return last_kept > 0 && confirmed <= last_kept && primary->welcomed();
    }
  };
  struct Waiting {
    Ticket ticket;
    RequestHeader header;  // Replaces the one in `request`.
    std::string request;
    std::optional<Endpoint> only;  // For Ask.
    bool postponed = false;
    SinkRoom needs = SinkRoom::kSmall;

    bool in_doubt() const { return header.Has(RequestHeader::kRetry); }
  };

  void OpenChannels();
  void Reroute();
  void Confirm();

  void Wait(const Ticket& ticket, RequestHeader header, Args args,
            std::optional<Endpoint> only = std::nullopt);
  void Prolong(Waiting& waiting, Instant now) const;
  void EndPostponements();
  WorkerChannel* ChannelFor(const Waiting& waiting) const;
  void Retry();
  void Resend(Waiting& waiting, WorkerChannel& channel, SinkRoom room, bool next);

  void OnUnanswered(const Ticket& ticket, RequestHeader header, std::string_view request,
                    WorkerChannel::Fate fate) override;
  void OnChannelReady() override { retry_.Request(); }
  void OnChannelLost(const WorkerChannel& channel) override;

  Caller caller_;
  const MemoryBudget& memory_;
  ReplyLimits limits_;
  const Duration timeout_;
  MapEditor editor_;
  Instant deadline_;
  uint64_t last_sequence_ = 0;
  uint64_t seen_sequence_ = 0;
  uint64_t last_id_ = 0;
  absl::btree_map<Endpoint, std::unique_ptr<WorkerChannel>> channels_;
  SlotIndex slots_;
  std::vector<ShardRoute> routes_;  // By their numbers in `slots_`.
  std::vector<Waiting> waiting_;
  bool retry_posted_ = false;
  EndOfTurn retry_;
  std::unique_ptr<Subscription> hurry_;
  Instant hurry_until_;
};

}  // namespace ridge
