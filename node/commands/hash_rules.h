#pragma once

#include <optional>

#include "node/commands/key_rules.h"
#include "node/types/hash_fields.h"

namespace ridge {

// The command's hash, with no field that has expired. On nothing, the command returns at once.
inline std::optional<HashFields> OpenHash(Call& call) {
  // More than this are deleted over several tries, between which other clients get their turn.
  constexpr size_t kMostExpired = 1024;
  std::optional<HashFields> hash = OpenAs<HashFields>(call, call.key());
  if (hash && !hash->ReclaimExpired(kMostExpired)) [[unlikely]] {
    call.Retry();
    hash.reset();
  }
  return hash;
}

// Returns whether the field exists.
inline bool ReplyWithField(Call& call, HashFields& hash, std::string_view field) {
  if (!call.ReplyFits()) return false;
  const std::optional<TreeItem> item = hash.Find(field);
  item ? call.reply().Bulk(item->value()) : call.reply().Null();
  return item.has_value();
}

}  // namespace ridge
