// Commands that look at one stream's entries.

#include <optional>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/stream_replies.h"
#include "node/commands/stream_words.h"

namespace ridge {
namespace {

void XLen(Call& call) {
  const std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (stream) call.reply().Integer(stream->state().length);
}

void XRangeIn(Call& call, Order order) {
  const bool rising = order == Order::kRising;
  ArgReader reader(call.args(), 4);
  const StreamRange range{StreamRangeStart(call.args()[rising ? 2 : 3], reader),
                          StreamRangeEnd(call.args()[rising ? 3 : 2], reader)};
  int64_t count = INT64_MAX;
  while (reader.Accept("count", 1)) count = reader.Integer();
  reader.ExpectEnd();
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (!stream) return;
  if (!stream->exists()) return call.reply().Array(0);
  if (count <= 0) return call.reply().NullArray();
  ReplyWithStreamRange(call, *stream, range, order, count);
}

void XRange(Call& call) { XRangeIn(call, Order::kRising); }

void XRevRange(Call& call) { XRangeIn(call, Order::kFalling); }

}  // namespace

std::span<const ShardBinding> StreamRangeCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"xlen", XLen},
      {"xrange", XRange},
      {"xrevrange", XRevRange},
  };
  return kBindings;
}

}  // namespace ridge
