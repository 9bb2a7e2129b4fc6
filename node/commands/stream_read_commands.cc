// XREAD and XREADGROUP.

#include <fmt/format.h>

#include <optional>
#include <utility>
#include <vector>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/stream_replies.h"
#include "node/commands/stream_words.h"

namespace ridge {
namespace {

class StreamRead {
 public:
  StreamRead(Call& call, bool in_group) : call_(call), in_group_(in_group) {}

  void Run() {
    if (!ReadOptions()) return;
    std::vector<StreamId> starts;
    for (size_t at = 0; at < keys_.size(); ++at) {
      const std::optional<StreamId> after = FindStart(keys_[at], ids_[at]);
      // Cold streams are loaded together.
      if (!after && !call_.keys().doomed()) return;
      starts.push_back(after.value_or(kMaxStreamId));
    }
    if (blocks_) return call_.Fail("ERR blocking is not supported; leave out BLOCK and poll");

    ReplyWriter& reply = call_.reply();
    const size_t start = reply.position();
    size_t served = 0;
    for (size_t at = 0; at < keys_.size() && call_.ReplyFits(); ++at) {
      const size_t before = reply.position();
      if (reply.resp() == Resp::kV2) reply.Array(2);
      reply.Bulk(keys_[at]);
      Serve(keys_[at], starts[at]) ? void(++served) : reply.Truncate(before);
    }
    if (served == 0) return reply.NullArray();
    reply.resp() == Resp::kV2 ? reply.InsertArray(start, served) : reply.InsertMap(start, served);
  }

 private:
  bool ReadOptions() {
    ArgReader reader(call_.args());
    while (!reader.Accept("streams", 1) && reader.ok()) ReadOption(reader);
    const Args rest = reader.rest();
    if (rest.size() % 2 != 0) {
      call_.Fail(
          fmt::format("ERR Unbalanced '{}' list of streams: for each stream key an ID or '{}' must "
                      "be specified.",
                      call_.spec().name, in_group_ ? '>' : '$'));
      return false;
    }
    if (in_group_ && !group_name_) reader.Fail("ERR Missing GROUP option for XREADGROUP");
    if (!reader.ok()) call_.Fail(reader.error());
    keys_ = rest.first(rest.size() / 2);
    ids_ = rest.last(rest.size() / 2);
    return reader.ok();
  }

  void ReadOption(ArgReader& reader) {
    if (reader.Accept("block", 1)) {
      blocks_ = true;
      const int64_t timeout = reader.IntegerIn(0, INT64_MAX, "ERR timeout is negative",
                                               "ERR timeout is not an integer or out of range");
      if (!CheckedAdd(timeout, call_.keys().now())) reader.Fail("ERR timeout is out of range");
    } else if (reader.Accept("count", 1)) {
      const int64_t count = reader.Integer();
      most_ = count > 0 ? count : kAllStreamEntries;
    } else if (reader.Accept("group", 2)) {
      if (!in_group_) {
        reader.Fail(
            "ERR The GROUP option is only supported by XREADGROUP. You called XREAD instead.");
      }
      group_name_ = reader.Word();
      consumer_name_ = reader.Word();
    } else if (reader.Accept("noack")) {
      if (!in_group_) {
        reader.Fail(
            "ERR The NOACK option is only supported by XREADGROUP. You called XREAD instead.");
      }
      keeps_pending_ = false;
    } else {
      reader.Fail(kSyntaxError);
    }
  }

  std::nullopt_t Fail(std::string_view error) {
    call_.Fail(error);
    return std::nullopt;
  }

  // The ID to read after, which for a group's new entries is the greatest.
  std::optional<StreamId> FindStart(std::string_view key, std::string_view word) {
    std::optional<StreamTree> stream = OpenAs<StreamTree>(call_, key);
    if (!stream) return std::nullopt;
    if (in_group_ && !RequireStreamGroup(call_, *stream, key, *group_name_,
                                         " in XREADGROUP with GROUP option")) {
      return std::nullopt;
    }
    if (IsStreamSign(word, '>')) {
      if (in_group_) return kMaxStreamId;
      return Fail(
          "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> "
          "<consumer> option.");
    }
    if (!IsStreamSign(word, '$') && !IsStreamSign(word, '+')) {
      const std::optional<StreamId> id = ParseStreamId(word);
      return id ? id : Fail(kInvalidStreamId);
    }
    if (in_group_) {
      return Fail(fmt::format(
          "ERR The {0} ID is meaningless in the context of XREADGROUP: you want to read the "
          "history of this consumer by specifying a proper ID, or use the > ID to get new "
          "messages. The {0} ID would just return an empty result set.",
          word[0]));
    }
    const StreamId last = stream->state().last_id;
    return word[0] == '$' || stream->state().length == 0 ? last : last.Previous();
  }

  // Returns whether the stream belongs in the reply. It is opened anew, since a key may be
  // repeated.
  bool Serve(std::string_view key, StreamId after) {
    std::optional<StreamTree> stream = OpenAs<StreamTree>(call_, key);
    if (!stream) return false;
    if (!in_group_) {
      return after != kMaxStreamId &&
             ReplyWithStreamRange(call_, *stream, {after.Next()}, Order::kRising, most_) > 0;
    }
    std::optional<StreamGroup> group = StreamGroup::Find(*stream, *group_name_);
    if (!group) return false;
    StreamConsumer consumer = group->Meet(consumer_name_, call_.keys().now());
    const bool is_history = after != kMaxStreamId;
    if (is_history) DeliverAgain(*group, consumer, after.Next());
    const bool served = is_history || DeliverNew(*group, consumer);
    group->SaveConsumer(consumer_name_, consumer);
    return served;
  }

  bool DeliverNew(StreamGroup& group, StreamConsumer& consumer) {
    StreamPosition position = group.position();
    if (position.last_id >= group.stream().state().last_id) return false;
    const StreamProgress progress(group.stream());
    std::vector<StreamId> ids;
    StreamReplyArray entries(call_, most_);
    group.stream().ForEach({position.last_id.Next()}, Order::kRising,
                           [&](StreamId id, const TreeItem& entry) {
                             position = progress.After(position, id);
                             if (keeps_pending_) ids.push_back(id);
                             return ReplyWithStreamEntry(call_, id, entry) && entries.Added();
                           });
    if (entries.Close() == 0 || !call_.Hold(ids.size() * sizeof(StreamId))) return false;
    group.SetPosition(position);
    for (const StreamId id : ids) group.SetPending(id, {consumer.number, consumer.seen, 1});
    if (keeps_pending_) consumer.active = consumer.seen;
    return true;
  }

  void DeliverAgain(StreamGroup& group, const StreamConsumer& consumer, StreamId first) {
    std::vector<std::pair<StreamId, uint64_t>> counts;
    StreamReplyArray entries(call_, most_);
    group.ForEachPendingOf(consumer.number, {first}, [&](StreamId id, const StreamDelivery& last) {
      if (const std::optional<TreeItem> entry = group.stream().Find(id)) {
        counts.emplace_back(id, last.count + 1);
        return call_.Hold(0) && ReplyWithStreamEntry(call_, id, *entry) && entries.Added();
      }
      call_.reply().Array(2);
      ReplyWithStreamId(call_, id);
      call_.reply().NullArray();
      return entries.Added();
    });
    entries.Close();
    for (const auto& [id, count] : counts) {
      group.SetPending(id, {consumer.number, consumer.seen, count});
    }
  }

  Call& call_;
  const bool in_group_;
  Args keys_;
  Args ids_;
  std::optional<std::string_view> group_name_;
  std::string_view consumer_name_;
  uint64_t most_ = kAllStreamEntries;
  bool keeps_pending_ = true;
  bool blocks_ = false;
};

void XRead(Call& call) { StreamRead(call, /*in_group=*/false).Run(); }

void XReadGroup(Call& call) { StreamRead(call, /*in_group=*/true).Run(); }

}  // namespace

std::span<const ShardBinding> StreamReadCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"xread", XRead},
      {"xreadgroup", XReadGroup},
  };
  return kBindings;
}

}  // namespace ridge
