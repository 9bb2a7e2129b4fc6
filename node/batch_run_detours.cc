// The part of a BatchRun that deals with the requests that cannot run now.

#include "node/batch_run.h"
#include "protocol/errors.h"

namespace ridge {

// Undoes the attempt, and decides what becomes of its request.
Detour BatchRun::Unfinished(const Request& request, Detour detour) {
  ColdNeeds needs = context_.attempt.Undo();
  if (detour == Detour::kRefuse || detour == Detour::kPostpone) return detour;
  if (loaded_ != nullptr && !needs.empty()) {
    const absl::Status status = loaded_->StatusOf(*request.shard);
    const bool hands_over = absl::IsDataLoss(status) || absl::IsInternal(status);
    if (hands_over && request.shard->HasStandIn()) return Detour::kRefuse;
    if (!status.ok()) return Fail(request, StoreError(*request.shard, status));
    if (const size_t limit = reply_memory_.max_bytes(); needs.found_bytes > limit) {
      return Fail(request, TooLargeForMemory("data that the command opens", limit));
    }
  }
  reply_memory_.Parked();
  Want(request, std::move(needs));
  return Detour::kPark;
}

Detour BatchRun::Fail(const Request& request, std::string_view error) {
  AnswerError(request, error);
  // The error is not kept. If it is lost, the request runs after all, so none may pass it.
  if (request.header.Has(RequestHeader::kKeep)) DivertRest(request, Detour::kRefuse);
  return Detour::kNone;
}

void BatchRun::AnswerError(const Request& request, std::string_view error) {
  const size_t start = BeginAnswer(context_.answers);
  ReplyWriter(context_.answers, request.header.resp()).Error(error);
  EndAnswer(context_.answers, start, request.place.position, Outcome::kReply);
}

void BatchRun::Want(const Request& request, ColdNeeds needs) {
  if (!needs.opened.empty())
    pins_.Add(request.shard->keyspace().pins(), needs.opened, request.copy->shard);
  pinned_bytes_ += needs.found_bytes;
  wanted_.Add(*request.shard, request.place.position, std::move(needs));
}

// Sets the detour of its run's later requests on its slot. Returns false if they have one already.
bool BatchRun::DivertRest(const Request& request, Detour detour) {
  return detours_.try_emplace({request.place.run, request.header.slot}, detour).second;
}

void BatchRun::TakeDetour(const Request& request, Args args, Detour detour, bool never_ran) {
  const bool first = DivertRest(request, detour);
  const Place place{request.place.position, request.place.run, FollowsHeld(request)};
  if (detour != Detour::kPark) {
    const Outcome outcome = detour == Detour::kRefuse ? Outcome::kUnavailable : Outcome::kPostponed;
    return AppendRefusal(refusals_, place.position, outcome, {never_ran, place.follows_held});
  }
  parked_.push_back(place);
  parked_requests_.Append(request.encoded);
  if (first || pinned_bytes_ > context_.worker.transit_share()) return;
  // It waits behind another request. Loading its keys now saves it a round of its own.
  Attempt& attempt = context_.attempt;
  attempt.Begin(request.shard->keyspace(), request.header.database, context_.wall_time);
  if (loaded_ != nullptr) attempt.MarkRetry();
  request.spec->KeysIn(args).ForEach([&](size_t at) { attempt.Open(args[at]); });
  Want(request, attempt.Undo());
}

void BatchRun::Withdraw() {
  for (const Place place : std::exchange(parked_, {})) {
    AppendRefusal(context_.answers, place.position, Outcome::kUnavailable,
                  {.follows_held = place.follows_held});
  }
  parked_requests_ = Buffer();
  const Pins unpinned = std::move(pins_);
  SendAnswers();
}

}  // namespace ridge
