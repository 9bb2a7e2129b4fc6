// The part of NodeLog that reads the log while it is written, thinned and discarded.

#include <fmt/core.h>

#include "node/log/node_log.h"

namespace ridge {

// One call of Scan. The cursor only ever moves onto segments with entries that are asked for. Those
// are one worker's, which finishes each before it starts the next, so none behind the cursor grows.
class NodeLog::Scanner {
 public:
  Scanner(NodeLog& log, const CopyIndexes& after, LogCursor& cursor, size_t max_bytes,
          LogVisitor visit)
      : log_(log),
        after_(after),
        cursor_(cursor),
        max_bytes_(max_bytes),
        visit_(visit),
        reader_(log.files_.files()) {}

  absl::StatusOr<bool> Run() {
    while (const std::optional<Target> target = FindNext()) {
      if (HasEnough()) return false;
      const absl::StatusOr<bool> whole = Read(*target);
      RIDGE_RETURN_IF_ERROR(visited_);
      if (whole.ok() && (!*whole || target->open)) return *whole;
      // The file of a discarded segment may be gone, or hold another segment.
      if (!whole.ok() && VersionOf(target->number)) {
        return absl::Status(whole.status().code(),
                            fmt::format("cannot read {}: {}", log_.files_.PathOf(target->number),
                                        MessageOf(whole.status())));
      }
      cursor_ = {.segment = target->number + 1};
    }
    return true;
  }

 private:
  struct Target {
    uint64_t number;
    uint64_t end;
    uint64_t version;
    bool open;
  };

  bool IsWanted(CopyId copy, LogIndex index) const {
    const auto after = after_.find(copy);
    return after != after_.end() && index > after->second;
  }

  bool HasEnough() const {
    return read_bytes_ >= kScanBytes || (effect_bytes_ > 0 && effect_bytes_ >= max_bytes_);
  }

  std::optional<Target> FindNext() const {
    const std::lock_guard lock(log_.mutex_);
    const auto& segments = log_.ledger_.segments();
    for (auto at = segments.lower_bound(cursor_.segment); at != segments.end(); ++at) {
      const auto& [number, segment] = *at;
      if (segment.open && number == cursor_.segment && cursor_.offset == segment.end) break;
      for (const auto& [copy, index] : segment.pins) {
        if (IsWanted(copy, index))
          return Target{number, segment.end, segment.version, segment.open};
      }
    }
    return std::nullopt;
  }

  // Nothing once the segment is discarded.
  std::optional<uint64_t> VersionOf(uint64_t number) const {
    const std::lock_guard lock(log_.mutex_);
    const auto found = log_.ledger_.segments().find(number);
    if (found == log_.ledger_.segments().end()) return std::nullopt;
    return found->second.version;
  }

  // Returns whether it got to the target's end.
  absl::StatusOr<bool> Read(const Target& target) {
    RIDGE_RETURN_IF_ERROR(
        reader_.Open(log_.files_.PathOf(target.number), log_.files_.IdOf(target.number)));
    // An offset means nothing in a file that has been replaced, or may have been.
    const bool known = target.version % 2 == 0 && VersionOf(target.number) == target.version;
    if (!known || cursor_.segment != target.number || cursor_.version != target.version) {
      cursor_ = {.segment = target.number, .version = known ? target.version : UINT64_MAX};
    }
    const auto visit_wanted = [this](CopyId copy, const Entry& entry) {
      if (!IsWanted(copy, entry.position.index)) return absl::OkStatus();
      effect_bytes_ += entry.effects.size();
      return visited_ = visit_(copy, entry);
    };
    const uint64_t read_before = read_bytes_;
    return reader_.ReadPart(cursor_.offset, cursor_.thinned ? UINT64_MAX : target.end, visit_wanted,
                            [&](const SegmentEnd& reached) {
                              cursor_.offset = reached.offset;
                              cursor_.thinned = reached.thinned;
                              read_bytes_ = read_before + reached.charge;
                              return HasEnough();
                            });
  }

  NodeLog& log_;
  const CopyIndexes& after_;
  LogCursor& cursor_;
  const size_t max_bytes_;
  const LogVisitor visit_;
  SegmentReader reader_;
  absl::Status visited_;
  uint64_t read_bytes_ = 0;
  size_t effect_bytes_ = 0;
};

absl::StatusOr<bool> NodeLog::Scan(const CopyIndexes& after, LogCursor& cursor, size_t max_bytes,
                                   LogVisitor visit) {
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [copy, index] : after) ledger_.NoteScan(copy);
  }
  return Scanner(*this, after, cursor, max_bytes, visit).Run();
}

}  // namespace ridge
