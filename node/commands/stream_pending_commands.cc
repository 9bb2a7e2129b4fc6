// Commands that acknowledge and list a group's pending entries.

#include <optional>
#include <string>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/stream_replies.h"
#include "node/commands/stream_words.h"

namespace ridge {
namespace {

void XAck(Call& call) {
  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (!stream) return;
  std::optional<StreamGroup> group = StreamGroup::Find(*stream, call.args()[2]);
  if (!group) return call.reply().Integer(0);
  EraseStreamIds(call, call.args().subspan(3),
                 [&](StreamId id) { return group->ErasePending(id); });
}

void XPendingSummary(Call& call, StreamGroup& group) {
  ReplyWriter& reply = call.reply();
  const uint64_t pending = group.CountPending();
  reply.Array(4);
  reply.Integer(pending);
  if (pending == 0) {
    reply.Null();
    reply.Null();
    return reply.NullArray();
  }
  for (const Order order : {Order::kRising, Order::kFalling}) {
    group.ForEachPending({}, order, [&](StreamId id, const StreamDelivery&) {
      ReplyWithStreamId(call, id);
      return false;
    });
  }
  StreamReplyArray owners(call);
  group.ForEachConsumer([&](std::string_view name, const StreamConsumer& consumer) {
    const uint64_t owned = group.CountPendingOf(consumer.number);
    if (owned == 0) return true;
    reply.Array(2);
    reply.Bulk(name);
    reply.Bulk(std::to_string(owned));
    return owners.Added();
  });
  owners.Close();
}

struct XPendingQuery {
  int64_t min_idle = 0;
  StreamRange range;
  int64_t count = 0;
  std::optional<std::string_view> consumer;

  // As in Valkey, a word or two after the consumer may go unnoticed.
  static XPendingQuery Read(ArgReader& reader) {
    XPendingQuery query;
    if (reader.rest().size() < 3 || reader.rest().size() > 6) reader.Fail(kSyntaxError);
    if (reader.Accept("idle")) query.min_idle = reader.Integer();
    const std::string_view start = reader.Word(), end = reader.Word();
    query.count = reader.Integer();
    query.range = {StreamRangeStart(start, reader), StreamRangeEnd(end, reader)};
    if (!reader.done()) query.consumer = reader.Word();
    return query;
  }
};

void XPendingList(Call& call, StreamGroup& group, const XPendingQuery& query) {
  if (query.count <= 0) return call.reply().Array(0);
  StreamReplyArray list(call, query.count);
  const auto add = [&](StreamId id, const StreamDelivery& delivery) {
    const int64_t idle = StreamTimeSince(delivery.time, call.keys().now());
    if (idle < query.min_idle) return true;
    call.reply().Array(4);
    ReplyWithStreamId(call, id);
    call.reply().Bulk(query.consumer ? *query.consumer : group.NameOf(delivery.consumer));
    call.reply().Integer(idle);
    call.reply().Integer(delivery.count);
    return list.Added();
  };
  if (!query.consumer) {
    group.ForEachPending(query.range, Order::kRising, add);
  } else if (const std::optional<StreamConsumer> consumer = group.FindConsumer(*query.consumer)) {
    group.ForEachPendingOf(consumer->number, query.range, add);
  }
  list.Close();
}

void XPending(Call& call) {
  ArgReader reader(call.args(), 3);
  const std::optional<XPendingQuery> query =
      reader.done() ? std::nullopt : std::optional(XPendingQuery::Read(reader));
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (!stream) return;
  std::optional<StreamGroup> group = RequireStreamGroup(call, *stream, call.key(), call.args()[2]);
  if (!group) return;
  query ? XPendingList(call, *group, *query) : XPendingSummary(call, *group);
}

}  // namespace

std::span<const ShardBinding> StreamPendingCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"xack", XAck},
      {"xpending", XPending},
  };
  return kBindings;
}

}  // namespace ridge
