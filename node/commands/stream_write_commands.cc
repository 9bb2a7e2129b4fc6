// Commands that add and delete a stream's entries.

#include <algorithm>
#include <optional>

#include "node/commands/families.h"
#include "node/commands/key_rules.h"
#include "node/commands/stream_replies.h"
#include "node/commands/stream_words.h"

namespace ridge {
namespace {

// MAXLEN or MINID, with LIMIT.
class StreamTrim {
 public:
  bool given() const { return rule_ != Rule::kNone; }

  // Returns whether the next word is one of these options.
  bool Accept(ArgReader& reader) {
    if (reader.Accept("maxlen", 1)) {
      Choose(Rule::kMaxLength, reader);
      max_length_ = reader.IntegerIn(0, INT64_MAX, "ERR The MAXLEN argument must be >= 0.");
    } else if (reader.Accept("minid", 1)) {
      Choose(Rule::kMinId, reader);
      min_id_ = ReadStreamId(reader);
    } else if (reader.Accept("limit", 1)) {
      limit_ = reader.IntegerIn(0, INT64_MAX, "ERR The LIMIT argument must be >= 0.");
    } else {
      return false;
    }
    return true;
  }

  void Check(ArgReader& reader, bool required) const {
    if (!given() && limit_.value_or(0) > 0) {
      reader.Fail("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy");
    } else if (!given() && required) {
      reader.Fail("ERR syntax error, XTRIM must be called with a trimming strategy");
    } else if (limit_ && !roughly_) {
      reader.Fail("ERR syntax error, LIMIT cannot be used without the special ~ option");
    }
  }

  // Returns how many entries it deleted.
  uint64_t Apply(StreamTree& stream) const {
    if (!given()) return 0;
    const uint64_t length = stream.state().length;
    uint64_t count =
        rule_ == Rule::kMinId ? stream.CountBelow(min_id_) : length - std::min(length, max_length_);
    if (roughly_) {
      if (limit_ != 0U) count = std::min(count, limit_.value_or(kDefaultLimit));
      if (count < length) count -= count % kStep;
    }
    stream.EraseOldest(count);
    return count;
  }

 private:
  enum class Rule : uint8_t { kNone, kMaxLength, kMinId };
  static constexpr uint64_t kStep = 100, kDefaultLimit = 100 * kStep;

  void Choose(Rule rule, ArgReader& reader) {
    if (given()) {
      reader.Fail("ERR syntax error, MAXLEN and MINID options at the same time are not compatible");
    }
    rule_ = rule;
    if (reader.rest().size() < 2) return;
    roughly_ = IsStreamSign(reader.rest()[0], '~');
    if (roughly_ || IsStreamSign(reader.rest()[0], '=')) reader.Word();
  }

  Rule rule_ = Rule::kNone;
  bool roughly_ = false;
  uint64_t max_length_ = 0;
  StreamId min_id_;
  std::optional<uint64_t> limit_;  // 0: there is none.
};

// The parts of an ID that XADD is given.
struct WantedStreamId {
  std::optional<uint64_t> ms;
  std::optional<uint64_t> sequence;

  static WantedStreamId Read(ArgReader& reader) {
    const std::string_view word = reader.Word();
    if (IsStreamSign(word, '*')) return {};
    if (const std::optional<StreamId> id = ParseStreamId(word)) return {id->ms, id->sequence};
    const std::optional<uint64_t> time = ParseStreamTime(word);
    if (!time) reader.Fail(kInvalidStreamId);
    return {time, std::nullopt};
  }

  // If there is none above `last`, it is not above it.
  StreamId After(StreamId last, UnixMs now) const {
    if (!ms) return std::max(StreamId{static_cast<uint64_t>(now), 0}, last.Next());
    return {*ms, sequence.value_or(*ms == last.ms ? last.sequence + 1 : 0)};
  }
};

void XAdd(Call& call) {
  ArgReader reader(call.args(), 2);
  StreamTrim trim;
  WantedStreamId wanted;
  bool may_create = true;
  while (!reader.done()) {
    if (trim.Accept(reader)) continue;
    if (!reader.Accept("nomkstream")) {
      wanted = WantedStreamId::Read(reader);
      break;
    }
    may_create = false;
  }
  trim.Check(reader, /*required=*/false);
  if (!reader.ok()) return call.Fail(reader.error());
  const Args words = reader.rest();
  if (words.empty() || words.size() % 2 != 0) return call.Fail(WrongArity(call.spec()));
  if (wanted.ms == 0U && wanted.sequence == 0U) {
    return call.Fail("ERR The ID specified in XADD must be greater than 0-0");
  }

  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (!stream) return;
  if (!stream->exists() && !may_create) return call.reply().Null();
  const StreamId last = stream->state().last_id;
  if (last == kMaxStreamId) {
    return call.Fail("ERR The stream has exhausted the last possible ID, unable to add more items");
  }
  const StreamId id = wanted.After(last, call.keys().now());
  if (id <= last) {
    return call.Fail(
        "ERR The ID specified in XADD is equal or smaller than the target stream top item");
  }
  if (!call.MayStore(StreamTree::BytesFor(words))) return;
  stream->Append(id, words);
  trim.Apply(*stream);
  ReplyWithStreamId(call, id);
}

void XTrim(Call& call) {
  ArgReader reader(call.args(), 2);
  StreamTrim trim;
  while (!reader.done()) {
    if (!trim.Accept(reader)) reader.Fail(kSyntaxError);
  }
  trim.Check(reader, /*required=*/true);
  if (!reader.ok()) return call.Fail(reader.error());
  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (stream) call.reply().Integer(trim.Apply(*stream));
}

void XDel(Call& call) {
  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (!stream) return;
  if (!stream->exists()) return call.reply().Integer(0);
  EraseStreamIds(call, call.args().subspan(2), [&](StreamId id) { return stream->Erase(id); });
}

void XSetId(Call& call) {
  ArgReader reader(call.args(), 2);
  const StreamId id = ReadStreamId(reader);
  std::optional<uint64_t> added;
  StreamId max_deleted;
  while (!reader.done()) {
    if (reader.Accept("entriesadded", 1)) {
      added = reader.IntegerIn(0, INT64_MAX, "ERR entries_added must be positive");
    } else if (reader.Accept("maxdeletedid", 1)) {
      max_deleted = ReadStreamId(reader);
      if (id >= max_deleted) continue;
      reader.Fail(
          "ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id");
    } else {
      reader.Fail(kSyntaxError);
    }
  }
  if (!reader.ok()) return call.Fail(reader.error());

  std::optional<StreamTree> stream = OpenAs<StreamTree>(call, call.key());
  if (!stream) return;
  if (!stream->exists()) return call.Fail(kNoSuchKey);
  const StreamTree::State& state = stream->state();
  if (id < state.max_deleted_id) {
    return call.Fail("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id");
  }
  if (id < stream->EdgeId(Order::kFalling)) {
    return call.Fail("ERR The ID specified in XSETID is smaller than the target stream top item");
  }
  if (added && *added < state.length) {
    return call.Fail(
        "ERR The entries_added specified in XSETID is smaller than the target stream length");
  }
  stream->SetHistory(id, added.value_or(state.entries_added),
                     max_deleted == kZeroStreamId ? state.max_deleted_id : max_deleted);
  call.reply().Ok();
}

}  // namespace

std::span<const ShardBinding> StreamWriteCommands() {
  static constexpr ShardBinding kBindings[] = {
      {"xadd", XAdd},
      {"xtrim", XTrim},
      {"xdel", XDel},
      {"xsetid", XSetId},
  };
  return kBindings;
}

}  // namespace ridge
