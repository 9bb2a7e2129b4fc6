#pragma once

// Rules about keys that several families of commands share.

#include <optional>
#include <string_view>

#include "node/commands/call.h"
#include "protocol/errors.h"
#include "protocol/set_options.h"

namespace ridge {

// Answers WRONGTYPE and returns false unless `key` is of `type`, or missing.
inline bool Require(Call& call, const KeyRef& key, ValueType type) {
  if (key.Holds(type)) [[likely]] {
    return true;
  }
  call.Fail(kWrongType);
  return false;
}

inline bool RequireString(Call& call, const KeyRef& key) {
  return Require(call, key, ValueType::kString);
}

// Opens a key as one of the classes in node/types/. Gives nothing after answering WRONGTYPE.
template <typename Type>
std::optional<Type> OpenAs(Call& call, std::string_view name) {
  const KeyRef key = call.keys().Open(name);
  if (!Require(call, key, Type::kType)) return std::nullopt;
  return std::optional<Type>(std::in_place, key);
}

// For a command that stores its result there, and has read all that it needs.
// It is missing, unless the attempt is doomed.
inline KeyRef EmptiedKey(Call& call, std::string_view name) {
  KeyRef key = call.keys().Open(name);
  key.Delete();
  return key;
}

// Answers with a stretch of a string. On false the command returns at once.
inline bool ReplyWithBytes(Call& call, const KeyRef& key, size_t offset, size_t size) {
  if (size > kLeastSmallReplyBytes && !call.MayReply(size)) return false;
  if (!key.is_long()) [[likely]] {
    call.reply().Bulk(key.short_bytes().substr(offset, size));
    return true;
  }
  if (!key.Fetch(offset, size)) return false;
  key.CopyTo(call.reply().BlankBulk(size), offset, size);
  return true;
}

// Gives an existing key a deadline, or deletes it if that moment has come.
inline void ExpireAt(Call& call, KeyRef& key, UnixMs deadline) {
  if (deadline <= call.keys().now()) return key.Delete();
  key.SetDeadline(deadline);
}

// Returns whether the key had a deadline.
inline bool RemoveDeadline(KeyRef& key) {
  if (key.deadline() == kNoDeadline) return false;
  key.SetDeadline(kNoDeadline);
  return true;
}

// Whether `key` meets the options' NX, XX or IFEQ.
inline bool MeetsCondition(const KeyRef& key, const SetOptions& options) {
  using Condition = SetOptions::Condition;
  if (options.condition == Condition::kNone) return true;
  if (options.condition == Condition::kNx) return !key.exists();
  return key.exists() && (options.condition == Condition::kXx || key.Equals(options.expected));
}

// Stores `bytes` with the options' expiry. A deadline that has come deletes the key instead.
inline void StoreString(Call& call, KeyRef& key, std::string_view bytes,
                        const SetOptions& options) {
  if (options.expiry != SetOptions::Expiry::kDeadline) {
    key.SetString(bytes,
                  options.expiry == SetOptions::Expiry::kKeep ? key.deadline() : kNoDeadline);
  } else if (options.deadline > call.keys().now()) {
    key.SetString(bytes, options.deadline);
  } else {
    key.Delete();
  }
}

}  // namespace ridge
