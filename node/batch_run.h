#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <vector>

#include "cluster/slot_index.h"
#include "cluster/worker_report.h"
#include "node/cold_load.h"
#include "node/intake.h"
#include "node/reply_memory.h"
#include "protocol/batch.h"
#include "protocol/link.h"

namespace ridge {

// What the batches of one worker share.
struct BatchContext {
  const WorkerContext& worker;
  Intake& intake;
  CacheKeeper& cache;
  SlotIndex slots;
  std::vector<Shard*> shards;  // By their numbers in `slots`; null where it has no copy.
  std::function<WorkerReport()> report;
  UnixMs wall_time = 0;
  bool taking_requests = true;
  int64_t claimed_reply_bytes = 0;

  // Scratch, to spare each batch the allocations.
  Attempt attempt;
  std::vector<std::string_view> words;
  Buffer answers;
};

// One batch, from its arrival to its last answer. Each request runs as an attempt, and is then
// answered at once, or held until what it wrote or saw commits, or parked until its cold keys load
// or its large reply has room.
class BatchRun {
 public:
  // Shards wake it by `serial`. `link` outlives it.
  BatchRun(BatchContext& context, uint64_t serial, Link& link, uint64_t batch_id)
      : context_(context),
        serial_(serial),
        link_(link),
        batch_id_(batch_id),
        reply_memory_(context.worker, context.claimed_reply_bytes) {}

  // Returns false if the requests are malformed.
  bool Start(ReplyLimits limits, std::string_view requests);
  // What the parked requests need. The caller reads it and gives it to Resume.
  ColdLoad TakeLoad() { return std::exchange(wanted_, {}); }
  void Resume(ColdLoad& loaded);
  // Refuses the parked requests.
  void Withdraw();
  // Sends the held answers that have committed.
  void Release();

  bool finished() const { return held_.empty() && parked_.empty(); }
  bool has_parked() const { return !parked_.empty(); }
  uint64_t batch_id() const { return batch_id_; }
  const Link& link() const { return link_; }

 private:
  // Where a request stands in the batch.
  struct Place {
    uint32_t position = 0;
    uint32_t run = 0;
  };
  struct Request {
    Place place;
    RequestHeader header;
    const CommandSpec* spec;
    std::string_view encoded;
    size_t first_word, words;
    Shard* shard;
    HashedKey key;
    const RecordTable* table;

    size_t growth() const { return spec->Has(kDenyOom) ? encoded.size() : 0; }
  };
  struct Held {
    const Shard* shard;
    LogIndex index;
    size_t start, size;  // In `held_answers_`.
  };

  bool RunAll(std::string_view requests, const std::vector<Place>* places);
  void Run(const Request& request);
  void Report(uint32_t position);
  Detour DetourFor(const Request& request) const;
  Detour Execute(const Request& request, Args args);
  Detour Unfinished(const Request& request, Detour detour);
  Detour Fail(const Request& request, std::string_view error);
  void Want(const Request& request, ColdNeeds needs);
  void TakeDetour(const Request& request, Args args, Detour detour);
  void SendAnswers();

  BatchContext& context_;
  const uint64_t serial_;
  Link& link_;
  const uint64_t batch_id_;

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
};

}  // namespace ridge
