#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/keyspace/value.h"
#include "protocol/slot.h"

namespace ridge {

// A place in one database's order. An empty key is the start of the slot.
struct KeyPosition {
  Slot slot = 0;
  std::string key;

  auto operator<=>(const KeyPosition&) const = default;
};

struct PageRequest {
  int database = 0;
  KeyPosition from;
  size_t count = 1;

  bool operator==(const PageRequest&) const = default;
};

// Every key of a stretch of one shard, in order.
class KeyPage {
 public:
  struct Key {
    KeyPosition position;
    ValueType type = ValueType::kNone;
    UnixMs deadline = kNoDeadline;
  };

  // Takes the next key in order, or ends the page before it and returns false. Past `count` keys a
  // page still finishes a small slot, since a cursor names the start of a slot for free.
  bool Offer(Key key, size_t count) {
    constexpr size_t kExtraKeys = 128, kMaxBytes = size_t{4} << 20;
    const bool new_slot = !keys.empty() && key.position.slot != keys.back().position.slot;
    if (keys.size() >= count + (new_slot ? 0 : kExtraKeys) || bytes_ >= kMaxBytes) {
      next = new_slot ? KeyPosition{key.position.slot, ""} : std::move(key.position);
      return false;
    }
    bytes_ += sizeof key + key.position.key.size();
    keys.push_back(std::move(key));
    return true;
  }

  std::vector<Key> keys;
  std::optional<KeyPosition> next;  // Where the stretch ends; none at the end of the shard.

 private:
  size_t bytes_ = 0;
};

}  // namespace ridge
