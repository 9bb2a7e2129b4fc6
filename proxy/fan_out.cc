#include "proxy/fan_out.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "protocol/reply_reader.h"

namespace ridge {
namespace {

bool SaysNotApplied(std::string_view reply) {
  return std::ranges::any_of(std::array{"-TRYAGAIN ", "-NOSPACE ", "-IOERR ", "-OOM "},
                             [&](const char* code) { return reply.starts_with(code); });
}

}  // namespace

void FanOut::Start(Handler handler, const RouterCall& call, uint32_t tag) {
  tag_ = tag;
  writes_ = false;
  reply_bytes_ = 0;
  BeginStep();
  handler(*this, call);
  EndStep();
}

void FanOut::BeginStep() {
  next_tag_ = 0;
  step_room_ = room();
  shards_.StartTimeout();
}

uint32_t FanOut::Expect() {
  ++awaited_;
  replies_.emplace_back();
  return replies_.size() - 1;
}

void FanOut::Send(Slot slot, Args args) {
  const CommandSpec& spec = *FindCommand(args.front());
  writes_ |= spec.Has(kWrite);
  const RequestHeader header =
      HeaderFor(spec, slot, connection_.database, connection_.resp,
                step_room_ == SinkRoom::kSmall ? RequestHeader::kSmallReplies : 0);
  step_room_ == SinkRoom::kNone ? shards_.SendLater(header, args, *this, Expect())
                                : shards_.Send(header, args, *this, Expect());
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
  if (wrote && std::ranges::count(replies, *error) != std::ssize(replies) &&
      !std::ranges::all_of(replies, SaysNotApplied)) {
    reply().Error("UNCERTAIN the command may have been applied in part; one shard answered: " +
                  error->substr(1, error->size() - 3));
  } else {
    reply().Raw(*error);
  }
  return true;
}

void FanOut::OnReply(uint32_t tag, std::string_view reply) {
  reply_bytes_ += reply.size();
  if (reply_bytes_ <= server_.reply_limit()) {
    replies_[tag] = reply;
    client_.OnGathered(reply_bytes_);
  } else {
    replies_[tag] = fmt::format("-{}\r\n", server_.reply_too_large());
  }
  while (next_tag_ < replies_.size() && !replies_[next_tag_].empty()) ++next_tag_;
  if (--awaited_ > 0) return;
  {
    Replies replies = std::exchange(replies_, {});
    BeginStep();
    std::exchange(next_, nullptr)(replies);
  }
  EndStep();
}

void FanOut::EndStep() {
  if (awaited_ > 0) return;
  client_.OnGathered(0);
  client_.OnReply(tag_, reply_.view());
  reply_.Clear(256);
}

int64_t SumOf(const FanOut::Replies& replies) {
  int64_t sum = 0;
  for (const std::string& reply : replies) sum += ReplyReader(reply).Number();
  return sum;
}

}  // namespace ridge
