#pragma once

#include <absl/container/btree_map.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "base/clock.h"
#include "node/log/disk_gauge.h"
#include "node/log/segment_files.h"
#include "node/log/segment_reader.h"

namespace ridge {

struct LogOptions {
  uint64_t segment_bytes = uint64_t{16} << 20;
  // Past this, cuts start. Past twice this, writes wait for them.
  uint64_t budget_bytes = uint64_t{512} << 20;
};

// The highest index of each copy.
using CopyIndexes = absl::btree_map<CopyId, LogIndex>;

// The finished segments of all a node's workers, and who still needs each. A segment is free once
// every copy has cut past its entries there. Thread-safe; calls that return a status block.
class NodeLog {
 public:
  // Spare files go once no segment has been started for this long.
  static constexpr Duration kKeepSparesFor{5000};

  struct Segment {
    CopyIndexes pins;
    uint64_t charge = 0;
    bool reusable = false;  // Its file has the usual size.
  };

  struct Overdue {
    uint64_t number;
    CopyIndexes pins;  // Only those that no cut has passed.
  };

  NodeLog(FileSystem& files, std::string directory, uint64_t disk_id, LogOptions options);

  SegmentFiles& files() { return files_; }
  DiskGauge& gauge() { return gauge_; }

  // On a full disk, gives up spare files so that a start can write its small ones. Called first.
  absl::Status MakeRoomToStart() { return files_.MakeRoomToStart(); }
  // Visits every entry that earlier runs left, each copy's in order, and makes them durable.
  // Called once, before anything is written. Unless `is_new`, a log that is gone is an error.
  absl::Status Recover(bool is_new, LogVisitor visit);

  // Has files ready for this many writers and one more, as far as the disk has room. So a node that
  // has started has taken the space that its log needs at first. Blocks.
  void PrepareFiles(size_t writers);

  void Add(uint64_t number, Segment segment);
  // The copy's store durably holds its log through `index`.
  void NoteCut(CopyId copy, LogIndex index);
  // Discards the segments that are free.
  absl::Status Reclaim();

  // Cheap enough for every command.
  DiskRoom room() const { return gauge_.room(); }
  // Why there is not plenty of room, as one clause for clients. Empty if there is.
  std::string trouble() const { return gauge_.trouble(); }
  // Brings room() up to date. Blocks.
  void Measure();
  // Measures, and removes the spare files that are not being used. Blocks.
  void Tend(Instant now);
  bool WantsSpare() const { return files_.spares().count() == 0 && room() == DiskRoom::kPlenty; }

  // On a nearly full disk the log has less, or it would take the room that its writes need in the
  // stores.
  bool over_budget() const {
    return charge_ > options_.budget_bytes || (charge_ > gauge_.headroom() && gauge_.fits_cuts());
  }
  bool overfull() const { return charge_ > 2 * options_.budget_bytes; }
  // 0 at the budget and below, 1 when overfull.
  double backlog() const {
    return std::max(0.0, static_cast<double>(charge_) / options_.budget_bytes - 1);
  }
  // The oldest segment that counts against the budget, if that is exceeded.
  std::optional<Overdue> FindOverdue();

  // Rewrites a segment with only the entries that are still needed, and stops counting it. So a
  // shard that cannot commit, and therefore cannot cut, does not hold the others' log.
  absl::Status Thin(uint64_t number);

 private:
  CopyIndexes UncutPins(const Segment& segment);
  std::optional<Segment> Take(uint64_t number);
  absl::Status RecoverSegment(uint64_t number, Extent extent, SegmentReader& reader,
                              LogVisitor visit);
  absl::Status Rewrite(uint64_t number, const CopyIndexes& cuts);

  const LogOptions options_;
  SegmentFiles files_;
  DiskGauge gauge_;
  std::atomic<uint64_t> charge_ = 0;

  std::mutex mutex_;
  std::map<uint64_t, Segment> segments_;
  CopyIndexes cuts_;
  uint64_t started_seen_ = 0;
  Instant quiet_since_;
};

}  // namespace ridge
