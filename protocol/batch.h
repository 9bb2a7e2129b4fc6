#pragma once

// The bodies of kBatch and kReplies. A batch holds the commands of many clients for the shards of
// one worker. Its answers come back in any order, over any number of kReplies.
//
//   batch   = id:varint small:varint shared:varint largest:varint handled:varint request*
//   request = command:u16 slot:u16 database:u8 flags:u8 count:varint argument:string*
//   replies = id:varint answer*
//   answer  = position:u32 outcome:u8 size:u32 reply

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

struct RequestHeader {
  static constexpr uint8_t kResp3 = 1;
  // The first request of one client's run. Within a run, requests on one slot keep their order.
  static constexpr uint8_t kStartsRun = 2;
  // The router is short of memory: postpone it if its run's replies would pass the small limit.
  static constexpr uint8_t kSmallReplies = 4;
  // The router has room for the largest reply. Without this, one past the shared limit is
  // postponed.
  static constexpr uint8_t kLargeReply = 8;

  CommandId command = 0;
  Slot slot = 0;
  uint8_t database = 0;
  uint8_t flags = 0;

  Resp resp() const { return (flags & kResp3) != 0 ? Resp::kV3 : Resp::kV2; }
};
static_assert(sizeof(RequestHeader) == 6);

inline RequestHeader HeaderFor(const CommandSpec& spec, Slot slot, uint8_t database, Resp resp,
                               uint8_t flags = 0) {
  if (resp == Resp::kV3) flags |= RequestHeader::kResp3;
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
      count >= kMaxArguments || !table[header.command].AcceptsWords(count + 1)) {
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

}  // namespace ridge
