#include "proxy/fan_out.h"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/errors.h"
#include "protocol/reply_reader.h"

namespace ridge {

void FanOut::Start(Handler handler, const RouterCall& call, uint32_t tag) {
  tag_ = tag;
  writes_ = false;
  reply_bytes_ = 0;
  handler(*this, call);
  EndStep();
}

uint32_t FanOut::Expect() {
  ++awaited_;
  replies_.emplace_back();
  return replies_.size() - 1;
}

void FanOut::Send(Slot slot, Args args) {
  const CommandSpec& spec = *FindCommand(args.front());
  writes_ |= spec.Has(kWrite);
  shards_.Send(HeaderFor(spec, slot, connection_.database, connection_.resp), args, *this,
               Expect());
}

void FanOut::Ask(Endpoint endpoint, std::string_view command) {
  shards_.Ask(endpoint, *FindCommand(command), *this, Expect());
}

void FanOut::Then(Step step) {
  next_ = [this, step = std::move(step)](Replies& replies) mutable {
    if (!FailOnError(replies)) step(replies);
  };
}

bool FanOut::FailOnError(const Replies& replies) {
  const auto error = std::ranges::find_if(replies, ReplyReader::IsError);
  const bool wrote = std::exchange(writes_, false);
  if (error == replies.end()) return false;
  if (wrote && std::ranges::count(replies, *error) != std::ssize(replies)) {
    reply().Error("UNCERTAIN the command may have been applied in part; one shard answered: " +
                  error->substr(1, error->size() - 3));
  } else {
    reply().Raw(*error);
  }
  return true;
}

void FanOut::OnReply(uint32_t tag, std::string_view reply) {
  reply_bytes_ += reply.size();
  replies_[tag] =
      reply_bytes_ <= kMaxReplyBytes ? std::string(reply) : fmt::format("-{}\r\n", kReplyTooLarge);
  if (--awaited_ > 0) return;
  Replies replies = std::exchange(replies_, {});
  shards_.StartTimeout();
  std::exchange(next_, nullptr)(replies);
  EndStep();
}

void FanOut::EndStep() {
  if (awaited_ > 0) return;
  client_.OnReply(tag_, reply_.view());
  reply_.Clear(size_t{4} << 10);
}

int64_t SumOf(const FanOut::Replies& replies) {
  int64_t sum = 0;
  for (const std::string& reply : replies) sum += ReplyReader(reply).Number();
  return sum;
}

}  // namespace ridge
