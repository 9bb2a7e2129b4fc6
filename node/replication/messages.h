#pragma once

// What the copies of one shard say to each other. Any message may be lost, repeated or reordered.

#include <optional>
#include <variant>

#include "node/replication/tail.h"

namespace ridge::replication {

// Primary to backup: where is your log?
struct Probe {
  uint64_t number = 0;
};

// The answer to the probe with this number.
struct Report {
  uint64_t number = 0;
  LogOutline outline;
};

// A starting primary to the backup whose log is longest: supply your entries after this one.
struct Fetch {
  LogIndex after = 0;
};

struct Supply {
  Entry entry;
};

// Primary to backup.
struct Append {
  Entry entry;
};

// Backup to primary: my disk holds your log through this entry.
struct Ack {
  LogIndex through = 0;
};

// Primary to backup, when no Append is going that would carry the news.
struct Commit {
  LogIndex through = 0;
};

struct Message {
  Epoch epoch{};
  // The position of a type in this list is its number on the wire.
  std::variant<Probe, Report, Fetch, Supply, Append, Ack, Commit> body;
};

void AppendMessage(Buffer& out, const Message& message);
// Fails `in` on malformed bytes. The result points into them.
Message ReadMessage(Decoder& in);

}  // namespace ridge::replication
