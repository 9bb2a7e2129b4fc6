#pragma once

// The bodies of kBatch, kReplies and kConfirm. A batch holds the commands of many clients for the
// shards of one worker. Its answers come back in any order, over any number of kReplies.
//
//   batch   = id:varint router:u64 last_epoch:varint
//             small:varint shared:varint largest:varint handled:varint request*
//   request = command:u16 slot:u16 database:u16 flags:u16 id:u64 count:varint argument:string*
//   replies = id:varint answer*
//   answer  = position:u32 outcome:u8 size:u32 (reply | never_ran:u8 follows_held:u8)
//   confirm = router:u64 (slot:varint floor:varint)*
//
// A floor says that the router will not ask the slot's shard again for any request with a lower id.

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/coding.h"
#include "protocol/command_table.h"
#include "protocol/limits.h"
#include "protocol/reply_writer.h"
#include "protocol/slot.h"

namespace ridge {

// The range of ReplyLimits::small, which falls as a router's clients grow in number.
inline constexpr size_t kLeastSmallReplyBytes = 256;
inline constexpr size_t kSmallReplyBytes = size_t{16} << 10;

// What the memory of a batch's router allows its replies. It may have less than the worker has.
struct ReplyLimits {
  size_t small = kSmallReplyBytes;  // There is always room for this much for each run.
  size_t shared = kMaxReplyBytes;   // For the replies it has yet to see, and for any one.
  size_t largest = kMaxReplyBytes;  // A larger reply is an error.
  uint64_t handled = 0;             // Its Link::handled_bytes when it sent the batch.

  void AppendTo(Buffer& out) const { AppendVarints(out, small, shared, largest, handled); }
  static ReplyLimits Read(Decoder& in) {
    return {in.Varint(), in.Varint(), in.Varint(), in.Varint()};
  }
};

struct BatchHeader {
  uint64_t id = 0;
  uint64_t router = 0;  // Random, new with each start, and never 0.
  // Of the router's map. A shard with a later epoch refuses the batch's requests, since the router
  // takes them back and sends them again once it learns of that.
  uint64_t last_epoch = 0;
  ReplyLimits limits;

  void AppendTo(Buffer& out) const {
    AppendVarints(out, id);
    out.Commit(PutFixed(out.Reserve(sizeof router), router));
    AppendVarints(out, last_epoch);
    limits.AppendTo(out);
  }
  static BatchHeader Read(Decoder& in) {
    const BatchHeader header{in.Varint(), in.Fixed<uint64_t>(), in.Varint(), ReplyLimits::Read(in)};
    if (header.router == 0) in.Fail();
    return header;
  }
};

struct RequestHeader {
  static constexpr uint16_t kResp3 = 1;
  // The first request of one client's run. Within a run, requests on one slot keep their order.
  static constexpr uint16_t kStartsRun = 2;
  // The router is short of memory: postpone it if its run's replies would pass the small limit.
  static constexpr uint16_t kSmallReplies = 4;
  // The router has room for the largest reply. Without this, one past the shared limit is
  // postponed.
  static constexpr uint16_t kLargeReply = 8;
  // Its command has kWrite.
  static constexpr uint16_t kWrites = 16;
  // The shard keeps its reply until the router confirms it.
  static constexpr uint16_t kKeep = 32;
  // It is in doubt: it was sent before, with this id and kKeep, and may have run.
  static constexpr uint16_t kRetry = 64;
  // An earlier request of its client may be waiting for this shard to commit.
  static constexpr uint16_t kFollowsHeld = 128;

  CommandId command = 0;
  Slot slot = 0;
  uint16_t database = 0;
  uint16_t flags = 0;
  uint64_t id = 0;  // Rises with each request that its router sends, except those in doubt.

  bool Has(uint16_t flag) const { return (flags & flag) != 0; }
  Resp resp() const { return Has(kResp3) ? Resp::kV3 : Resp::kV2; }
};
static_assert(sizeof(RequestHeader) == 16);

inline RequestHeader HeaderFor(const CommandSpec& spec, Slot slot, uint8_t database, Resp resp,
                               uint16_t flags = 0) {
  if (resp == Resp::kV3) flags |= RequestHeader::kResp3;
  if (spec.Has(kWrite)) flags |= RequestHeader::kWrites;
  return {spec.id(), slot, database, flags};
}

// The command's name is left out.
inline void AppendRequest(Buffer& out, RequestHeader header, Args args) {
  size_t room = sizeof header + args.size() * kMaxVarintBytes;
  for (const std::string_view arg : args) room += arg.size();
  char* at = PutVarint(PutFixed(out.Reserve(room), header), args.size() - 1);
  for (const std::string_view arg : args.subspan(1)) at = PutString(at, arg);
  out.Commit(at);
}

// Appends the request's words to `words`, and returns its row. Returns null, and fails `in`, on a
// request that no router would send.
inline const CommandSpec* ReadRequest(Decoder& in, std::span<const CommandSpec> table,
                                      RequestHeader& header, std::vector<std::string_view>& words) {
  header = in.Fixed<RequestHeader>();
  const uint64_t count = in.Varint();
  if (header.command >= table.size() || header.slot >= kSlots || header.database >= kDatabases ||
      header.id == UINT64_MAX || count >= kMaxArguments ||
      !table[header.command].AcceptsWords(count + 1)) {
    in.Fail();
    return nullptr;
  }
  words.push_back(table[header.command].name);
  for (uint64_t left = count; left > 0 && in.ok(); --left) words.push_back(in.String());
  return in.ok() ? &table[header.command] : nullptr;
}

// After either refusal, the run's later requests on that slot are refused too.
enum class Outcome : uint8_t {
  kReply = 0,
  kUnavailable = 1,  // Not run: the shard is not here, or cannot commit now.
  kPostponed = 2,    // Not run: the run's replies are large. Send it again when there is room.
};

struct Answer {
  static constexpr size_t kHeaderBytes = 9;

  uint32_t position = 0;  // Of the request in its batch.
  Outcome outcome = Outcome::kReply;
  std::string_view reply;
};

// An answer is written by BeginAnswer, appending its reply, and EndAnswer.
inline size_t BeginAnswer(Buffer& out) {
  out.Commit(out.Reserve(Answer::kHeaderBytes) + Answer::kHeaderBytes);
  return out.size() - Answer::kHeaderBytes;
}

inline void EndAnswer(Buffer& out, size_t start, uint32_t position, Outcome outcome) {
  const auto size = static_cast<uint32_t>(out.size() - start - Answer::kHeaderBytes);
  PutFixed(PutFixed(PutFixed(out.data() + start, position), outcome), size);
}

inline Answer ReadAnswer(Decoder& in) {
  return {in.Fixed<uint32_t>(), in.Fixed<Outcome>(), in.Bytes(in.Fixed<uint32_t>())};
}

// What an answer other than kReply carries in place of a reply.
struct RefusalNotes {
  bool never_ran = false;     // Nor did it when it was sent before: it is not in doubt.
  bool follows_held = false;  // It is to be sent again with kFollowsHeld.

  static RefusalNotes In(const Answer& answer) {
    Decoder in(answer.reply);
    return {in.Fixed<uint8_t>() != 0, in.Fixed<uint8_t>() != 0};
  }
};

inline void AppendRefusal(Buffer& out, uint32_t position, Outcome outcome, RefusalNotes notes) {
  const size_t start = BeginAnswer(out);
  AppendVarints(out, notes.never_ran, notes.follows_held);
  EndAnswer(out, start, position, outcome);
}

}  // namespace ridge
