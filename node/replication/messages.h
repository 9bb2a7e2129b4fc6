#pragma once

// What the copies of one shard say to each other. Any message may be lost, repeated or reordered.

#include <variant>

#include "node/replication/tail.h"

namespace ridge::replication {

// Rises each time that a copy is opened, since it may then have lost some of what it had.
enum class Life : uint64_t {};

enum class Condition : uint8_t {
  kSound,
  kLeaving,  // Its node is about to stop.
  kDamaged,  // Part of its store cannot be read.
  kLost,     // Its store cannot be opened.
};

// Primary to follower: where is your log?
struct Probe {
  uint64_t number = 0;
};

// The answer to the probe with this number.
struct Report {
  uint64_t number = 0;
  bool confirmed = false;
  LogOutline outline;
};

// Primary to follower.
struct Append {
  Entry entry;
};

// Follower to primary: this entry is on my disk.
struct Ack {
  LogPosition synced;
};

// Primary to follower, ten times a second.
struct Ping {
  Instant sent_at;
  LogPosition committed;
  Life confirmed{};  // That life of the follower has every committed entry.
};

// The answer, and a promise to commit nothing as the next primary for a grace.
struct Grant {
  Instant ping_sent_at;
  LogPosition synced;
};

// Primary to an empty learner: my log does not reach back to you, so fetch my store's files.
struct FetchFiles {};

struct Message {
  // The position of a type in this list is its number on the wire.
  using Body = std::variant<Probe, Report, Append, Ack, Ping, Grant, FetchFiles>;

  Epoch epoch{};
  Life life{};  // The sender's, as are the next two.
  Condition condition = Condition::kSound;
  bool ailing = false;  // For now, its disk would make it refuse writes as a primary.
  Body body;
};

void AppendMessage(Buffer& out, const Message& message);
// Fails `in` on malformed bytes. The result points into them.
Message ReadMessage(Decoder& in);

}  // namespace ridge::replication
