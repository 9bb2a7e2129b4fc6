#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "node/replication/entry.h"

namespace ridge {

// Enough of a log to tell where another one parts from it.
struct LogOutline {
  LogIndex committed = 0;
  // The last position of each of its latest epochs, oldest first.
  std::vector<LogPosition> marks;

  LogPosition last() const { return marks.back(); }
};

// The end of one copy's log: the entries that are not known to be committed, perhaps some that are,
// and the epochs of those before.
class Tail {
 public:
  // Of the epochs that are wholly committed.
  static constexpr size_t kMaxOldMarks = 32;

  explicit Tail(LogPosition committed)
      : marks_{committed}, committed_(committed), known_after_(committed.index) {}

  LogPosition committed() const { return committed_; }
  LogPosition last() const { return marks_.back(); }
  // These two are of the uncommitted entries.
  bool empty() const { return last().index == committed_.index; }
  size_t bytes() const { return bytes_; }
  LogOutline Outline() const { return {committed_.index, marks_}; }

  // The log has this entry, which some primary wrote. Exact above known_after(); below, it may say
  // no for one that it has.
  bool Has(LogPosition position) const;
  LogIndex known_after() const { return known_after_; }
  // The last index at which `other` agrees with this log, unless that is before its committed one.
  std::optional<LogIndex> SharedWith(const LogOutline& other) const;

  // The entries after this one are in memory.
  LogIndex held_after() const { return last().index - held_.size(); }
  Entry At(LogIndex index) const;

  void Append(Epoch epoch, UnixMs time, std::string effects);
  // `index` is not below the committed one.
  void TruncateAfter(LogIndex index);
  // Of the committed entries, the last `keep_bytes` stay in memory.
  void CommitFirst(size_t keep_bytes);
  void Release(size_t keep_bytes);

 private:
  struct Held {
    UnixMs time;
    std::string effects;

    size_t bytes() const { return sizeof(Held) + effects.size(); }
  };

  LogPosition PositionAt(LogIndex index) const;

  std::vector<LogPosition> marks_;
  LogPosition committed_;
  LogIndex known_after_;
  std::deque<Held> held_;
  size_t bytes_ = 0;
  size_t committed_bytes_ = 0;
};

}  // namespace ridge
