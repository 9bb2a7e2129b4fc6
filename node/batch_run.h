#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "node/batch_context.h"
#include "node/cold_load.h"
#include "node/reply_memory.h"
#include "protocol/batch.h"
#include "protocol/link.h"

namespace ridge {

// One batch, from its arrival to its last answer. Each request runs as an attempt, and is then
// answered at once, or held until what it wrote or saw commits, or parked until its cold keys load
// or its large reply has room.
class BatchRun {
 public:
  // Shards wake it by `serial`. `link` outlives it.
  BatchRun(BatchContext& context, uint64_t serial, Link& link, const BatchHeader& header)
      : context_(context),
        serial_(serial),
        link_(link),
        header_(header),
        reply_memory_(context.worker, context.claimed_reply_bytes) {}

  // Returns false if the requests are malformed.
  bool Start(std::string_view requests);
  // What the parked requests need. The caller reads it and gives it to Resume.
  ColdLoad TakeLoad() { return std::exchange(wanted_, {}); }
  void Resume(ColdLoad& loaded);
  // Refuses the parked requests.
  void Withdraw();
  // Sends the held answers that have committed.
  void Release();
  // Drops the answers that are held for `shard`.
  void Abandon(const Shard& shard);

  bool finished() const { return held_.empty() && parked_.empty(); }
  bool has_parked() const { return !parked_.empty(); }
  uint64_t batch_id() const { return header_.id; }
  const Link& link() const { return link_; }

 private:
  // Where a request stands in the batch.
  struct Place {
    uint32_t position = 0;
    uint32_t run = 0;
    bool follows_held = false;  // As found in an earlier pass.
  };
  struct Request {
    Place place;
    RequestHeader header;
    const CommandSpec* spec;
    std::string_view encoded;
    const std::vector<std::string_view>* all_words;
    size_t first_word, words;
    BatchContext::Copy* copy;
    Shard* shard;
    HashedKey key;
    const RecordTable* table;
    std::span<const TreeWay> ways;

    Args args() const { return {all_words->data() + first_word, words}; }
    // Taking a large write in can outlast a lease, and would again at each retry. It needs none: a
    // kept write is answered only once it commits.
    bool needs_lease() const {
      return encoded.size() <= Stream::kMaxReadBytes || !spec->Has(kWrite) ||
             !header.Has(RequestHeader::kKeep);
    }
    size_t growth() const { return spec->Has(kDenyOom) ? encoded.size() : 0; }
  };
  struct Held {
    const Shard* shard;  // It leads, or else Abandon has been called.
    LogIndex index;
    size_t start, size;  // In `held_answers_`.
  };

  bool RunAll(std::string_view requests, const std::vector<Place>* places);
  void FindWays(std::span<Request> window);
  void Run(const Request& request);
  void Report(uint32_t position);
  bool Serves(const Request& request) const {
    return request.shard != nullptr && context_.Serves(*request.shard, request.needs_lease()) &&
           Epoch{header_.last_epoch} >= request.shard->config().epoch;
  }
  // The write that it follows may be lost and run again, so its answer must not leave first.
  bool FollowsHeld(const Request& request) const {
    return request.copy->held_in_run == context_.run || request.place.follows_held ||
           request.header.Has(RequestHeader::kFollowsHeld);
  }
  Detour DetourFor(const Request& request) const;
  Detour RunOrFail(const Request& request, Args args, Detour detour);
  Detour RefuseOrFail(const Request& request, size_t growth);
  bool HasRoomForReply(const Request& request) const;
  Detour Execute(const Request& request, Args args);
  void Finish(const Request& request, size_t start, bool waits);
  void SendAnswers();

  KeptReplies::Past LookUp(const Request& request) const;
  Detour Repeat(const Request& request, std::optional<std::string_view> reply);
  bool MustKeepRead(const Request& request, size_t reply_bytes);

  Detour Unfinished(const Request& request, Detour detour);
  Detour Fail(const Request& request, std::string_view error);
  void AnswerError(const Request& request, std::string_view error);
  void Want(const Request& request, ColdNeeds needs);
  bool DivertRest(const Request& request, Detour detour);
  void TakeDetour(const Request& request, Args args, Detour detour, bool never_ran);

  BatchContext& context_;
  const uint64_t serial_;
  Link& link_;
  const BatchHeader header_;

  std::vector<Held> held_;
  Buffer held_answers_;

  std::vector<Place> parked_;
  Buffer parked_requests_;
  ColdLoad wanted_;
  const ColdLoad* loaded_ = nullptr;  // During Resume.
  Pins pins_;                         // For requests that are parked again after a load.
  ReplyMemory reply_memory_;

  // For one pass over the requests.
  absl::flat_hash_map<std::pair<uint32_t, Slot>, Detour> detours_;
  // They leave in one message, so that a slot's requests are tried again together and in order.
  Buffer refusals_;
  uint32_t run_ = 0;
  size_t pinned_bytes_ = 0;
  size_t max_kept_bytes_ = 0;
};

}  // namespace ridge
