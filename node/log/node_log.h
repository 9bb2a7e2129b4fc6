#pragma once

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/clock.h"
#include "node/log/disk_gauge.h"
#include "node/log/segment_files.h"
#include "node/log/segment_ledger.h"
#include "node/log/segment_reader.h"

namespace ridge {

struct LogOptions {
  uint64_t segment_bytes = uint64_t{16} << 20;
  // Past this, cuts start. Past twice this, writes wait for them.
  uint64_t budget_bytes = uint64_t{512} << 20;
};

// How far a Scan has come. A new one is at the start of the log.
struct LogCursor {
  uint64_t segment = 0;
  uint64_t version = 0;  // Of the segment's file.
  uint64_t offset = 0;   // Of the next frame in that file.
  bool thinned = false;
};

// The segments of all a node's workers, and who still needs each. A segment is free once every copy
// has cut past its entries there, unless it is kept for a learner. Thread-safe; calls that return a
// status block.
class NodeLog {
 public:
  // Spare files go once no segment has been started for this long.
  static constexpr Duration kKeepSparesFor{5000};
  // What LogHolds may keep, all together.
  static constexpr uint64_t kHeldBudgets = 8;
  // One Scan reads about this much at most.
  static constexpr uint64_t kScanBytes = uint64_t{8} << 20;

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

  // For LogWriter: as in SegmentLedger.
  void Extend(uint64_t number, uint64_t end, FrameContents contents);
  void Finish(uint64_t number, uint64_t charge, bool reusable);

  // The copy's store durably holds its log through `index`.
  void NoteCut(CopyId copy, LogIndex index);
  // The copy's store now comes from a checkpoint at `index`, which is its cut and its LoggedAfter.
  void NoteReplaced(CopyId copy, LogIndex index);
  // The copy is gone, and none of its entries is needed. That goes for those too that Recover has
  // yet to meet, though it still visits them.
  void Forget(CopyId copy);
  // While set, segments with the copy's entries outlast its cuts, as long as the log is within its
  // budget and the disk has plenty of room. Past that they go, oldest first, and cause no cut.
  void Retain(CopyId copy, bool retained);
  // Every synced entry of the copy above this index is in the log. It starts at the copy's first
  // cut, and rises before entries go.
  LogIndex LoggedAfter(CopyId copy);
  // Discards the segments that are free, and thins one that only a LogHold needs, if it is due.
  absl::Status Reclaim();

  // Visits, in log order from `cursor`, the synced entries of the copies in `after` whose index is
  // above the one given, superseded ones too. Stops after the frame that brings it to `max_bytes`
  // of effects or kScanBytes read. Returns true at the end of the log, from where a later call goes
  // on. The copies belong to one worker; for one cursor, `after` may rise or lose copies. Entries
  // may come again after a Thin, and those up to LoggedAfter may be missing. `visit` may call this
  // log. Damage is DataLoss.
  absl::StatusOr<bool> Scan(const CopyIndexes& after, LogCursor& cursor, size_t max_bytes,
                            LogVisitor visit);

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
    const uint64_t charge = ledger_.charge();
    return charge > options_.budget_bytes || (charge > gauge_.headroom() && gauge_.fits_cuts());
  }
  bool overfull() const { return ledger_.charge() > 2 * options_.budget_bytes; }
  // 0 at the budget and below, 1 when overfull.
  double backlog() const {
    return std::max(0.0, static_cast<double>(ledger_.charge()) / options_.budget_bytes - 1);
  }
  // The oldest segment that counts against the budget, if that is exceeded. Before that, one with
  // no pins if Reclaim has work to do.
  std::optional<Overdue> FindOverdue();

  // Rewrites a segment with only the entries that are still needed, and stops counting it. So a
  // shard that cannot commit, and therefore cannot cut, does not hold the others' log.
  absl::Status Thin(uint64_t number);

 private:
  friend class LogHold;
  class Scanner;

  SegmentLedger::Limits Limits() const;
  absl::Status RecoverSegment(uint64_t number, Extent extent, SegmentReader& reader,
                              LogVisitor visit);
  absl::Status Discard(const std::vector<SegmentLedger::Leaving>& segments);
  absl::StatusOr<uint64_t> Rewrite(uint64_t number, const CopyIndexes& keep_after);

  const LogOptions options_;
  SegmentFiles files_;
  DiskGauge gauge_;

  std::mutex mutex_;  // Never held while the disk works.
  SegmentLedger ledger_;
  uint64_t started_seen_ = 0;
  Instant quiet_since_;
};

}  // namespace ridge
