#pragma once

// What the rows of a store mean. Numbers in keys are big-endian, so that byte order is their order,
// and every row but the four without a slot starts with (kind, slot), so that a shard can be
// divided.
//
//   'b' slot:u16 database:u8 generation:u64 number:u48   as for 'r'
//   'c' slot:u16 database:u8                    keys:varint with_deadline:varint
//   'd' slot:u16 database:u8 deadline:u64 key   (empty)
//   'g'                                         last_generation:varint
//   'o'                                         the DatabaseOrder
//   'k'                                         kept replies, as KeptReplies encodes them
//   'p'                                         epoch:varint index:varint clock:varint
//   'r' slot:u16 database:u8 key                type:u8 deadline:varint bytes

#include <endian.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/coding.h"
#include "node/keyspace/pages.h"
#include "protocol/slot.h"

namespace ridge::rows {

enum class Kind : char { kPage = 'b', kCount = 'c', kDeadline = 'd', kRecord = 'r' };

inline constexpr std::string_view kGenerationKey = "g";
inline constexpr std::string_view kKeptRepliesKey = "k";
inline constexpr std::string_view kOrderKey = "o";
inline constexpr std::string_view kPositionKey = "p";
inline constexpr size_t kPrefixBytes = 4;

// `slot` and `database` may be one past the last, to make the end of a range.
inline std::string Prefix(Kind kind, int slot, int database) {
  return {static_cast<char>(kind), static_cast<char>(slot >> 8), static_cast<char>(slot),
          static_cast<char>(database)};
}

inline std::string RecordKey(Slot slot, int database, std::string_view key) {
  return Prefix(Kind::kRecord, slot, database).append(key);
}

inline std::string PageKey(Slot slot, int database, uint64_t generation, uint64_t number) {
  const PageName name(slot, generation, number);
  return Prefix(Kind::kPage, slot, database).append(name.view().substr(sizeof slot));
}

// The row of a key, or of a page, by its name in the hot tier.
inline void AppendRowKey(Buffer& out, Slot slot, int database, std::string_view name,
                         bool is_page) {
  out.Append(Prefix(is_page ? Kind::kPage : Kind::kRecord, slot, database));
  out.Append(name.substr(is_page ? sizeof slot : 0));
}

inline std::string DeadlineKey(Slot slot, int database, UnixMs deadline, std::string_view key) {
  char ordered[sizeof deadline];
  PutFixed(ordered, htobe64(deadline));
  return Prefix(Kind::kDeadline, slot, database).append(ordered, sizeof ordered).append(key);
}

// The parts of a row's key. `rest` is what follows the prefix.
struct KeyParts {
  explicit KeyParts(std::string_view row) : rest(row) {
    rest.Fixed<Kind>();
    slot = be16toh(rest.Fixed<uint16_t>());
    database = rest.Fixed<uint8_t>();
  }

  Decoder rest;
  Slot slot;
  int database;
};

struct PageParts {
  Slot slot;
  int database;
  uint64_t generation;
  uint64_t number;
};

inline std::optional<PageParts> ReadPageParts(std::string_view row) {
  KeyParts parts(row);
  const uint64_t generation = be64toh(parts.rest.Fixed<uint64_t>());
  const uint64_t high = be16toh(parts.rest.Fixed<uint16_t>());
  const uint64_t number = high << 32 | be32toh(parts.rest.Fixed<uint32_t>());
  if (!parts.rest.ok() || !parts.rest.empty()) return std::nullopt;
  return PageParts{parts.slot, parts.database, generation, number};
}

inline void AppendValue(Buffer& out, const Value& value) {
  AppendVarints(out, value.type, value.deadline);
  out.Append(value.bytes);
}

// The result points into `row`.
inline std::optional<Value> ReadValue(std::string_view row) {
  Decoder in(row);
  const Value value{in.Varint<ValueType>(), in.Varint<UnixMs>(), in.rest()};
  return in.ok() && value.exists() && IsWellFormed(value) ? std::optional(value) : std::nullopt;
}

}  // namespace ridge::rows
