#pragma once

#include <absl/container/btree_map.h>

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "node/replication/log_position.h"

namespace ridge {

// An index for each of some copies.
using CopyIndexes = absl::btree_map<CopyId, LogIndex>;
// The entries of a frame.
using FrameContents = std::span<const std::pair<CopyId, LogIndex>>;

// What each segment of a log holds, what each copy needs, and so which segments may go. Does no
// I/O. Not thread-safe, but for charge().
class SegmentLedger {
 public:
  // The strongest claim on any of a segment's entries.
  enum class Need : uint8_t { kNone, kRetained, kHeld, kUncut };

  struct Segment {
    CopyIndexes pins;  // The highest index of each copy.
    uint64_t end = 0;  // Of its synced frames, before any thinning.
    uint64_t charge = 0;
    // Rises before and after its file is replaced, so while it is odd the file may be either.
    uint64_t version = 0;
    Need need = Need::kUncut;  // As of the last review.
    bool open = true;
    bool reusable = false;  // Its file has the usual size.
    bool thinned = false;
    bool busy = false;  // Some thread is discarding or thinning it.
  };

  struct Limits {
    uint64_t log_bytes = 0;      // What is kept for learners goes while the log is above this.
    uint64_t thinned_bytes = 0;  // Holds give way while thinned segments are above this.
  };

  struct Chores {
    std::vector<uint64_t> discard;
    std::optional<uint64_t> thin;
  };

  struct Leaving {
    uint64_t number;
    bool reusable;
  };

  // What counts against the budget: not what is thinned, nor what only learners need.
  uint64_t charge() const { return charge_; }
  const std::map<uint64_t, Segment>& segments() const { return segments_; }

  // The open segment has these entries too, and is synced up to `end`.
  void Extend(uint64_t number, uint64_t end, FrameContents contents);
  // Nothing more is written to it.
  void Finish(uint64_t number, uint64_t charge, bool reusable);

  // As in NodeLog.
  void NoteCut(CopyId copy, LogIndex index);
  void NoteReplaced(CopyId copy, LogIndex index);
  void Forget(CopyId copy);
  void Retain(CopyId copy, bool retained);
  LogIndex LoggedAfter(CopyId copy) const { return CopyOf(copy).floor; }
  // Returns the copy's cut, above which its entries are now held.
  LogIndex Hold(CopyId copy);
  void Release(CopyId copy, LogIndex after);
  void NoteScan(CopyId copy) { ++copies_[copy].scans; }
  uint64_t ScansOf(CopyId copy) const { return CopyOf(copy).scans; }

  // Brings each segment's need up to date.
  void Review();
  // Goes by the last review, unless a claim other than a cut's has changed since.
  Chores FindChores(Limits limits);
  std::optional<uint64_t> OldestCharged() const;
  CopyIndexes UncutPins(uint64_t number) const;

  // The segment's entries are no longer promised to anyone.
  Leaving StartDiscarding(uint64_t number);
  void EndDiscarding(uint64_t number, bool gone);

  // Returns the index above which each copy's entries stay, or nothing if the segment is not to be
  // had. The others are no longer promised to anyone.
  std::optional<CopyIndexes> StartThinning(uint64_t number, Limits limits);
  void StartReplacing(uint64_t number) { ++segments_.at(number).version; }
  // `charge` is that of the new file, or nothing after a failure, which ends the segment's holds.
  void EndThinning(uint64_t number, std::optional<uint64_t> charge);

 private:
  struct Copy {
    // The index above which its entries are held, or else its cut.
    LogIndex HeldAfter() const;

    std::optional<LogIndex> cut;
    LogIndex floor = 0;
    std::multiset<LogIndex> holds;  // Those below the floor are broken, and keep nothing.
    uint64_t scans = 0;
    bool retained = false;
  };

  const Copy& CopyOf(CopyId copy) const;
  Need NeedOf(const Segment& segment) const;
  void GiveUp(CopyId copy, LogIndex through);
  void GiveUpCutEntries(const Segment& segment);
  uint64_t ThinnedBytes() const;
  void Recount();

  std::map<uint64_t, Segment> segments_;
  std::map<CopyId, Copy> copies_;
  bool review_due_ = false;
  std::atomic<uint64_t> charge_ = 0;
};

}  // namespace ridge
