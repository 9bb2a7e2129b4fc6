// The part of a BatchRun that makes a request run once, however often its router sends it.

#include "node/batch_run.h"

namespace ridge {

// Only a serving primary knows all that has run, and until it has looked, no error may say that
// the request has not.
KeptReplies::Past BatchRun::LookUp(const Request& request) const {
  if (!Serves(request)) return {};
  return request.shard->keyspace().kept().Find(header_.router, request.header.id);
}

Detour BatchRun::Repeat(const Request& request, std::optional<std::string_view> reply) {
  if (!reply) {
    AnswerError(request, request.spec->Has(kWrite)
                             ? "UNCERTAIN the shard no longer knows if the command was applied"
                             : "TRYAGAIN the shard no longer has the command's reply");
    return Detour::kNone;
  }
  if (reply->size() > reply_memory_.router.small && !reply_memory_.AdmitReply(reply->size())) {
    const Detour detour = reply_memory_.TakeDetour();
    if (detour == Detour::kPark) reply_memory_.Parked();
    return detour;
  }
  const size_t start = BeginAnswer(context_.answers);
  context_.answers.Append(*reply);
  ++context_.repeated_replies;
  Finish(request, start, /*waits=*/true);
  return Detour::kNone;
}

// A read is kept only for the sake of the writes behind it. If it can be answered at once, those
// can go back to the router instead, which then has the answer before it sends them again.
bool BatchRun::MustKeepRead(const Request& request, size_t reply_bytes) {
  if (!context_.intake.Takes(*request.shard, /*growth=*/0)) {
    DivertRest(request, Detour::kRefuse);
  } else if (reply_bytes > kSmallReplyBytes) {
    DivertRest(request, Detour::kPostpone);
  } else {
    return true;
  }
  return false;
}

}  // namespace ridge
