#pragma once

#include <string_view>

#include "base/clock.h"
#include "base/coding.h"
#include "node/replication/log_position.h"

namespace ridge {

// One log entry, as it is written to the log and sent to backups. It does not own its effects.
struct Entry {
  LogPosition position;
  Epoch previous_epoch{};  // Of the entry before it.
  LogIndex committed = 0;  // What the writer knew to be committed.
  UnixMs time = 0;
  std::string_view effects;

  LogPosition previous() const { return {previous_epoch, position.index - 1}; }
};

inline void AppendEntry(Buffer& out, const Entry& entry) {
  AppendVarints(out, entry.position.epoch, entry.position.index, entry.previous_epoch,
                entry.committed, entry.time);
  AppendString(out, entry.effects);
}

inline Entry ReadEntry(Decoder& in) {
  return {{in.Varint<Epoch>(), in.Varint()},
          in.Varint<Epoch>(),
          in.Varint(),
          in.Varint<UnixMs>(),
          in.String()};
}

}  // namespace ridge
