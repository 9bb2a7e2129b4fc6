#pragma once

// What the log carries in place of commands. Only an edit needs the value that it changes.
//
//   effect = kind:u8 details:u8 [write | key:string [edit | end:varint] | router | reply]
//   write  = type:u8 key:string value:string [old deadline:varint] [new deadline:varint]
//   router = router:u64 floor:varint
//   reply  = id_above_floor:varint reply:string
//
//   details = database | existed<<4 | had_deadline<<5 | has_deadline<<6

#include <cstdint>
#include <string_view>

#include "base/coding.h"
#include "node/keyspace/database_order.h"
#include "node/keyspace/edit.h"
#include "node/keyspace/pages.h"

namespace ridge {

// What key counts and the deadline index know of a key.
struct Presence {
  bool exists = false;
  UnixMs deadline = kNoDeadline;

  static Presence Of(const Value& value) { return {value.exists(), value.deadline}; }
};

struct Effect {
  enum class Kind : uint8_t {
    kWrite = 1,      // `key` goes from `before` to `after`; a missing value deletes it.
    kFlush = 2,      // `database` is emptied.
    kTick = 3,       // Nothing, but the entry's time is logged: what has expired by then stays so.
    kWritePage = 4,  // As kWrite, where `key` is a PageName.
    kRouter = 5,     // `router` needs no reply below `floor`. The replies that follow are its.
    kReply = 6,      // `reply` is kept for request `id`.
    kEdit = 7,       // `edit` changes the bytes of `key`, which exists.
    kEditPage = 8,
    kDropPages = 9,  // The pages of a generation go, from the PageName `key` up to number `end`.
    kOrder = 10,     // `key` is the new DatabaseOrder.
  };

  Kind kind = Kind::kTick;
  int database = 0;
  std::string_view key;
  Presence before;
  Value after;
  Edit edit;
  uint64_t end = 0;
  uint64_t router = 0;
  uint64_t floor = 0;
  uint64_t id = 0;
  std::string_view reply;

  bool is_about_replies() const { return kind == Kind::kRouter || kind == Kind::kReply; }
  bool is_page() const {
    return kind == Kind::kWritePage || kind == Kind::kEditPage || kind == Kind::kDropPages;
  }
  bool is_write() const { return kind == Kind::kWrite || kind == Kind::kWritePage; }
  bool is_edit() const { return kind == Kind::kEdit || kind == Kind::kEditPage; }
};

namespace effect_details {
inline constexpr int kDatabaseMask = 15, kExisted = 16, kHadDeadline = 32, kHasDeadline = 64;
}

// It is no edit, and not about replies.
inline void AppendEffect(Buffer& out, const Effect& effect) {
  const bool had_deadline = effect.before.deadline != kNoDeadline;
  const bool has_deadline = effect.after.deadline != kNoDeadline;
  char* at = out.Reserve(3 + 4 * kMaxVarintBytes + effect.key.size() + effect.after.bytes.size());
  *at++ = static_cast<char>(effect.kind);
  *at++ = static_cast<char>(effect.database | effect.before.exists * effect_details::kExisted |
                            had_deadline * effect_details::kHadDeadline |
                            has_deadline * effect_details::kHasDeadline);
  if (effect.is_write()) {
    *at++ = static_cast<char>(effect.after.type);
    at = PutString(PutString(at, effect.key), effect.after.bytes);
    if (had_deadline) at = PutVarint(at, effect.before.deadline);
    if (has_deadline) at = PutVarint(at, effect.after.deadline);
  } else if (effect.kind == Effect::Kind::kDropPages) {
    at = PutVarint(PutString(at, effect.key), effect.end);
  } else if (effect.kind == Effect::Kind::kOrder) {
    at = PutString(at, effect.key);
  }
  out.Commit(at);
}

inline void AppendEditEffect(Buffer& out, int database, std::string_view key, bool is_page,
                             const Edit& edit) {
  char* at = out.Reserve(2 + kMaxVarintBytes + key.size() + Edit::kOverhead + edit.bytes.size());
  *at++ = static_cast<char>(is_page ? Effect::Kind::kEditPage : Effect::Kind::kEdit);
  *at++ = static_cast<char>(database);
  out.Commit(edit.Put(PutString(at, key)));
}

inline void AppendRouterEffect(Buffer& out, uint64_t router, uint64_t floor) {
  char* at = out.Reserve(2 + sizeof router + kMaxVarintBytes);
  *at++ = static_cast<char>(Effect::Kind::kRouter);
  *at++ = 0;
  out.Commit(PutVarint(PutFixed(at, router), floor));
}

inline void AppendReplyEffect(Buffer& out, uint64_t id_above_floor, std::string_view reply) {
  char* at = out.Reserve(2 + 2 * kMaxVarintBytes + reply.size());
  *at++ = static_cast<char>(Effect::Kind::kReply);
  *at++ = 0;
  out.Commit(PutString(PutVarint(at, id_above_floor), reply));
}

// False at the end, and on malformed bytes, which fail `in`. The effect points into them. One
// object reads all of an entry, since a reply takes its router from an earlier effect.
inline bool ReadEffect(Decoder& in, Effect& effect) {
  if (in.empty()) return false;
  effect.kind = in.Fixed<Effect::Kind>();
  const auto details = in.Fixed<uint8_t>();
  effect.database = details & effect_details::kDatabaseMask;
  if (effect.is_write()) {
    const auto deadline_if = [&](int flag) {
      return (details & flag) != 0 ? in.Varint<UnixMs>() : kNoDeadline;
    };
    effect.after.type = in.Fixed<ValueType>();
    effect.key = in.String();
    effect.after.bytes = in.String();
    effect.before.exists = (details & effect_details::kExisted) != 0;
    effect.before.deadline = deadline_if(effect_details::kHadDeadline);
    effect.after.deadline = deadline_if(effect_details::kHasDeadline);
    if (!IsWellFormed(effect.after)) in.Fail();
  } else if (effect.is_edit() || effect.kind == Effect::Kind::kDropPages) {
    effect.key = in.String();
    effect.is_edit() ? void(effect.edit = Edit::Read(in)) : void(effect.end = in.Varint());
  } else if (effect.kind == Effect::Kind::kOrder) {
    effect.key = in.String();
    if (!DatabaseOrder::In(effect.key)) in.Fail();
  } else if (effect.kind == Effect::Kind::kReply) {
    effect.id = effect.floor + in.Varint();
    effect.reply = in.String();
    if (effect.router == 0 || effect.id < effect.floor) in.Fail();
  } else if (effect.kind == Effect::Kind::kRouter) {
    effect.router = in.Fixed<uint64_t>();
    effect.floor = in.Varint();
    if (effect.router == 0) in.Fail();
  } else if (effect.kind != Effect::Kind::kFlush && effect.kind != Effect::Kind::kTick) {
    in.Fail();
  }
  if (effect.is_page() && effect.key.size() != PageName::kBytes) in.Fail();
  return in.ok();
}

}  // namespace ridge
