// Commands that hand pending entries to another consumer.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/stream_replies.h"
#include "node/commands/stream_words.h"

namespace ridge {
namespace {

struct StreamClaimTerms {
  int64_t min_idle = 0;
  UnixMs time = 0;          // Of the new delivery.
  int64_t deliveries = -1;  // Negative: they are counted on.
  bool just_ids = false;
};

// Claims entries for the command's consumer, and answers with each.
class StreamClaimer {
 public:
  StreamClaimer(Call& call, StreamGroup& group, const StreamClaimTerms& terms)
      : call_(call),
        group_(group),
        terms_(terms),
        consumer_(group.Meet(call.args()[3], call.keys().now())) {}

  bool IsDue(const StreamDelivery& last) const {
    return StreamTimeSince(last.time, consumer_.seen) >= terms_.min_idle;
  }

  void Claim(StreamId id, const TreeItem& entry, uint64_t deliveries) {
    terms_.just_ids ? ReplyWithStreamId(call_, id) : void(ReplyWithStreamEntry(call_, id, entry));
    if (!terms_.just_ids) ++deliveries;
    if (terms_.deliveries >= 0) deliveries = terms_.deliveries;
    group_.SetPending(id, {consumer_.number, terms_.time, deliveries});
    consumer_.active = consumer_.seen;
  }

  void Finish() { group_.SaveConsumer(call_.args()[3], consumer_); }

 private:
  Call& call_;
  StreamGroup& group_;
  StreamClaimTerms terms_;
  StreamConsumer consumer_;
};

struct XClaimOptions {
  StreamClaimTerms terms;
  std::vector<StreamId> ids;
  StreamId last_id;
  bool force = false;

  // Stops at a word that is no option.
  static XClaimOptions Read(ArgReader& reader, UnixMs now) {
    XClaimOptions options;
    options.terms.min_idle = reader.Integer("ERR Invalid min-idle-time argument for XCLAIM");
    while (!reader.done() && ParseStreamId(reader.rest()[0])) {
      options.ids.push_back(ReadStreamId(reader));
    }
    UnixMs time = now;
    for (;;) {
      if (reader.Accept("force")) {
        options.force = true;
      } else if (reader.Accept("justid")) {
        options.terms.just_ids = true;
      } else if (reader.Accept("idle", 1)) {
        const int64_t idle = reader.Integer("ERR Invalid IDLE option argument for XCLAIM");
        time = idle < 0 ? now : now - idle;
      } else if (reader.Accept("time", 1)) {
        time = reader.Integer("ERR Invalid TIME option argument for XCLAIM");
      } else if (reader.Accept("retrycount", 1)) {
        options.terms.deliveries =
            reader.Integer("ERR Invalid RETRYCOUNT option argument for XCLAIM");
      } else if (reader.Accept("lastid", 1)) {
        options.last_id = ReadStreamId(reader);
      } else {
        break;
      }
    }
    options.terms.time = time < 0 || time > now ? now : time;
    return options;
  }
};

void XClaim(Call& call) {
  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (!stream) return;
  std::optional<StreamGroup> group = RequireStreamGroup(call, *stream, call.key(), call.args()[2]);
  if (!group) return;
  ArgReader reader(call.args(), 4);
  const XClaimOptions options = XClaimOptions::Read(reader, call.keys().now());
  if (!reader.ok()) return call.Fail(reader.error());
  if (!reader.done()) {
    const std::string_view word = reader.Word();
    return call.Fail("ERR Unrecognized XCLAIM option '" + std::string(Excerpt(word, word.size())) +
                     "'");
  }

  if (options.last_id > group->position().last_id) {
    group->SetPosition({options.last_id, group->position().entries_read});
  }
  StreamClaimer claimer(call, *group, options.terms);
  StreamReplyArray claimed(call);
  for (const StreamId id : options.ids) {
    const std::optional<StreamDelivery> last = group->FindPending(id);
    const std::optional<TreeItem> entry = stream->Find(id);
    if (!entry) {
      group->ErasePending(id);
    } else if (last ? claimer.IsDue(*last) : options.force) {
      claimer.Claim(id, *entry, last ? last->count : 1);
      if (!claimed.Added()) return;
    }
  }
  claimed.Close();
  claimer.Finish();
}

void XAutoClaimFrom(Call& call, StreamGroup& group, const StreamClaimTerms& terms, StreamId start,
                    uint64_t count) {
  constexpr uint64_t kLooksPerEntry = 10;
  StreamClaimer claimer(call, group, terms);
  std::vector<std::pair<StreamId, uint64_t>> due;
  std::vector<StreamId> deleted;
  StreamId next;
  uint64_t looks = count * kLooksPerEntry;
  group.ForEachPending({start}, Order::kRising, [&](StreamId id, const StreamDelivery& last) {
    if (looks-- == 0 || due.size() + deleted.size() == count) {
      next = id;
      return false;
    }
    const bool exists = group.stream().Find(id).has_value();
    if (exists && !claimer.IsDue(last)) return true;
    exists ? void(due.emplace_back(id, last.count)) : deleted.push_back(id);
    return call.Hold(0);
  });

  call.reply().Array(3);
  ReplyWithStreamId(call, next);
  call.reply().Array(due.size());
  for (const auto& [id, deliveries] : due) {
    if (const auto entry = group.stream().Find(id)) claimer.Claim(id, *entry, deliveries);
    if (!call.ReplyFits()) return;
  }
  call.reply().Array(deleted.size());
  for (const StreamId id : deleted) {
    ReplyWithStreamId(call, id);
    group.ErasePending(id);
  }
  claimer.Finish();
}

void XAutoClaim(Call& call) {
  constexpr int64_t kMaxCount = INT64_MAX / 16;
  constexpr std::string_view kBadCount = "ERR COUNT must be > 0";
  ArgReader reader(call.args(), 4);
  StreamClaimTerms terms{reader.Integer("ERR Invalid min-idle-time argument for XAUTOCLAIM"),
                         call.keys().now()};
  const StreamId start = StreamRangeStart(reader.Word(), reader);
  int64_t count = 100;
  while (!reader.done()) {
    if (reader.Accept("count", 1)) {
      count = reader.IntegerIn(1, kMaxCount, kBadCount, kBadCount);
    } else if (reader.Accept("justid")) {
      terms.just_ids = true;
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (!stream) return;
  std::optional<StreamGroup> group = RequireStreamGroup(call, *stream, call.key(), call.args()[2]);
  if (group) XAutoClaimFrom(call, *group, terms, start, count);
}

}  // namespace

std::span<const ShardBinding> StreamClaimCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"xclaim", XClaim},
      {"xautoclaim", XAutoClaim},
  };
  return kBindings;
}

}  // namespace ridge
