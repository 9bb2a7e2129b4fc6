// XINFO.

#include <optional>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/stream_replies.h"
#include "node/commands/stream_words.h"

namespace ridge {
namespace {

std::optional<StreamTree> OpenForXInfo(Call& call) {
  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.args()[2]);
  if (!stream || stream->exists()) return stream;
  call.Fail(kNoSuchKey);
  return std::nullopt;
}

void XInfoNumber(Call& call, std::string_view label, std::optional<int64_t> number) {
  call.reply().Bulk(label);
  number ? call.reply().Integer(*number) : call.reply().Null();
}

void XInfoId(Call& call, std::string_view label, StreamId id) {
  call.reply().Bulk(label);
  ReplyWithStreamId(call, id);
}

// Starts a map of `pairs`, with the first of them.
void XInfoNamed(Call& call, size_t pairs, std::string_view name) {
  call.reply().Map(pairs);
  call.reply().Bulk("name");
  call.reply().Bulk(name);
}

void XInfoPosition(Call& call, const StreamProgress& progress, const StreamPosition& position) {
  const bool known = position.entries_read != StreamPosition::kUnknown;
  XInfoId(call, "last-delivered-id", position.last_id);
  XInfoNumber(call, "entries-read",
              known ? std::optional<int64_t>(position.entries_read) : std::nullopt);
  XInfoNumber(call, "lag", progress.LagOf(position));
}

// The group's pending entries, or those of `owner`.
void XInfoPending(Call& call, StreamGroup& group, std::optional<uint64_t> owner, uint64_t most) {
  XInfoNumber(call, "pel-count", owner ? group.CountPendingOf(*owner) : group.CountPending());
  call.reply().Bulk("pending");
  StreamReplyArray list(call, most);
  const auto add = [&](StreamId id, const StreamDelivery& delivery) {
    call.reply().Array(owner ? 3 : 4);
    ReplyWithStreamId(call, id);
    if (!owner) call.reply().Bulk(group.NameOf(delivery.consumer));
    call.reply().Integer(delivery.time);
    call.reply().Integer(delivery.count);
    return list.Added();
  };
  owner ? group.ForEachPendingOf(*owner, {}, add) : group.ForEachPending({}, Order::kRising, add);
  list.Close();
}

void XInfoInFull(Call& call, StreamTree& stream, const StreamProgress& progress, uint64_t most) {
  call.reply().Bulk("entries");
  ReplyWithStreamRange(call, stream, {}, Order::kRising, most);
  call.reply().Bulk("groups");
  call.reply().Array(StreamGroup::CountIn(stream));
  StreamGroup::ForEachIn(stream, [&](StreamGroup& group) {
    XInfoNamed(call, 7, group.name());
    XInfoPosition(call, progress, group.position());
    XInfoPending(call, group, std::nullopt, most);
    call.reply().Bulk("consumers");
    call.reply().Array(group.CountConsumers());
    group.ForEachConsumer([&](std::string_view name, const StreamConsumer& consumer) {
      XInfoNamed(call, 5, name);
      XInfoNumber(call, "seen-time", consumer.seen);
      XInfoNumber(call, "active-time", consumer.active);
      XInfoPending(call, group, consumer.number, most);
      return call.ReplyFits();
    });
    return call.ReplyFits();
  });
}

void XInfoInBrief(Call& call, StreamTree& stream) {
  XInfoNumber(call, "groups", StreamGroup::CountIn(stream));
  for (const Order order : {Order::kRising, Order::kFalling}) {
    call.reply().Bulk(order == Order::kRising ? "first-entry" : "last-entry");
    if (stream.state().length == 0) call.reply().Null();
    stream.ForEach({}, order, [&](StreamId id, const TreeItem& entry) {
      ReplyWithStreamEntry(call, id, entry);
      return false;
    });
  }
}

void XInfoStream(Call& call) {
  constexpr int64_t kDefaultCount = 10;
  std::optional<StreamTree> stream = OpenForXInfo(call);
  if (!stream) return;
  ArgReader reader(call.args(), 3);
  const bool full = reader.Accept("full");
  const bool counted = full && reader.rest().size() == 2 && reader.Accept("count");
  const int64_t count = counted ? reader.Integer() : kDefaultCount;
  if (!reader.ok()) return call.Fail(reader.error());
  if (!reader.done()) return call.Fail(BadStreamSubcommand(call));

  const StreamTree::State& state = stream->state();
  const StreamProgress progress(*stream);
  call.reply().Map(full ? 9 : 10);
  XInfoNumber(call, "length", state.length);
  // There is no radix tree, but clients expect the fields.
  XInfoNumber(call, "radix-tree-keys", 0);
  XInfoNumber(call, "radix-tree-nodes", 0);
  XInfoId(call, "last-generated-id", state.last_id);
  XInfoId(call, "max-deleted-entry-id", state.max_deleted_id);
  XInfoNumber(call, "entries-added", state.entries_added);
  XInfoId(call, "recorded-first-entry-id", progress.first_id());
  if (!full) return XInfoInBrief(call, *stream);
  const uint64_t most = count < 0 ? kDefaultCount : count;
  XInfoInFull(call, *stream, progress, most == 0 ? kAllStreamEntries : most);
}

void XInfoGroups(Call& call) {
  std::optional<StreamTree> stream = OpenForXInfo(call);
  if (!stream) return;
  const StreamProgress progress(*stream);
  call.reply().Array(StreamGroup::CountIn(*stream));
  StreamGroup::ForEachIn(*stream, [&](StreamGroup& group) {
    XInfoNamed(call, 6, group.name());
    XInfoNumber(call, "consumers", group.CountConsumers());
    XInfoNumber(call, "pending", group.CountPending());
    XInfoPosition(call, progress, group.position());
    return call.ReplyFits();
  });
}

void XInfoConsumers(Call& call) {
  std::optional<StreamTree> stream = OpenForXInfo(call);
  if (!stream) return;
  std::optional<StreamGroup> group = RequireGroupOfSubcommand(call, *stream);
  if (!group) return;
  const UnixMs now = call.keys().now();
  call.reply().Array(group->CountConsumers());
  group->ForEachConsumer([&](std::string_view name, const StreamConsumer& consumer) {
    const bool was_active = consumer.active != StreamConsumer::kNever;
    XInfoNamed(call, 4, name);
    XInfoNumber(call, "pending", group->CountPendingOf(consumer.number));
    XInfoNumber(call, "idle", StreamTimeSince(consumer.seen, now));
    XInfoNumber(call, "inactive", was_active ? StreamTimeSince(consumer.active, now) : -1);
    return call.ReplyFits();
  });
}

}  // namespace

std::span<const ShardBinding> StreamInfoCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"xinfo|stream", XInfoStream},
      {"xinfo|groups", XInfoGroups},
      {"xinfo|consumers", XInfoConsumers},
  };
  return kBindings;
}

}  // namespace ridge
