#include "proxy/dispatcher.h"

#include <fmt/core.h>

namespace ridge {

Dispatcher::Result Dispatcher::Dispatch(Args args) {
  ReplyWriter errors(scratch_, connection_.resp);
  const CommandSpec* spec = ResolveCommand(args, errors);
  if (spec == nullptr) [[unlikely]] {
    AnswerWithScratch();
  } else if (spec->route == Route::kRouter) {
    FindRouterBinding(spec->id()).at_once(CallFor(*spec, args));
    AnswerWithScratch();
  } else if (!shards_.map() && spec->name != "info") [[unlikely]] {
    Fail(kLoading);
  } else {
    return spec->route == Route::kKeys ? RouteByKeys(*spec, args) : StartFanOut(*spec, args);
  }
  return Result::kStarted;
}

Dispatcher::Result Dispatcher::RouteByKeys(const CommandSpec& spec, Args args) {
  // A command whose keys cannot be found gets its error from the first shard.
  Slot slot = 0;
  bool several_slots = false;
  bool several_shards = false;
  bool first = true;
  bool too_long = false;
  spec.KeysIn(args).ForEach([&](size_t at) {
    too_long |= args[at].size() > kMaxKeyBytes;
    const Slot its = SlotOf(args[at].substr(0, kMaxKeyBytes));
    if (std::exchange(first, false)) {
      slot = its;
    } else if (its != slot) {
      several_slots = true;
      several_shards |= shards_.ShardNumberOf(its) != shards_.ShardNumberOf(slot);
    }
  });
  if (too_long) [[unlikely]] {
    Fail(fmt::format("ERR key exceeds the limit of {} bytes", kMaxKeyBytes));
    return Result::kStarted;
  }
  if (several_shards) {
    if (FindRouterBinding(spec.id()).fan_out != nullptr) return StartFanOut(spec, args);
    Fail(fmt::format("ERR the keys of '{}' lie in different shards; give them the same {{tag}}",
                     spec.name));
    return Result::kStarted;
  }
  if (several_slots && replies_.awaited() > 0) return Result::kNotYet;
  shards_.Send(HeaderFor(spec, slot, connection_.database, connection_.resp, flags_), args, sink_,
               replies_.Expect());
  return several_slots ? Result::kStartedAlone : Result::kStarted;
}

Dispatcher::Result Dispatcher::StartFanOut(const CommandSpec& spec, Args args) {
  if (replies_.awaited() > 0) return Result::kNotYet;
  if (!fan_out_) fan_out_ = std::make_unique<FanOut>(shards_, server_, connection_, sink_);
  fan_out_->Start(FindRouterBinding(spec.id()).fan_out, CallFor(spec, args), replies_.Expect());
  return Result::kStartedAlone;
}

RouterCall Dispatcher::CallFor(const CommandSpec& spec, Args args) {
  return {spec, args, connection_, server_, shards_.map().get(), clock_, scratch_};
}

void Dispatcher::Fail(std::string_view error) {
  ReplyWriter(scratch_, connection_.resp).Error(error);
  AnswerWithScratch();
}

void Dispatcher::AnswerWithScratch() {
  sink_.OnReply(replies_.Expect(), scratch_.view());
  scratch_.Clear(256);
}

}  // namespace ridge
