#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "node/replication/entry.h"

namespace ridge {

// Enough of a log to tell where another one parts from it.
struct LogOutline {
  // The last committed position, then the last position of each later run of one epoch.
  std::vector<LogPosition> marks;

  LogPosition committed() const { return marks.front(); }
  LogPosition last() const { return marks.back(); }
};

// The last index at which `receiver` agrees with `sender`, if sending the uncommitted entries after
// it makes the two equal. Otherwise one of them has lost committed entries.
std::optional<LogIndex> ResumePoint(const LogOutline& sender, const LogOutline& receiver);

// The entries of one copy that are not known to be committed.
class Tail {
 public:
  explicit Tail(LogPosition committed) : committed_(committed) {}

  LogPosition committed() const { return committed_; }
  LogPosition last() const { return PositionAt(committed_.index + held_.size()); }
  bool empty() const { return held_.empty(); }
  size_t bytes() const { return bytes_; }
  LogOutline Outline() const;

  // The log has this position, here or as its last committed one.
  bool Has(LogPosition position) const;
  // `index` is in the tail.
  Entry At(LogIndex index) const;

  void Append(Epoch epoch, UnixMs time, std::string effects);
  void TruncateAfter(LogIndex index);
  void CommitFirst();

 private:
  struct Held {
    Epoch epoch;
    UnixMs time;
    std::string effects;

    size_t bytes() const { return sizeof(Held) + effects.size(); }
  };

  LogPosition PositionAt(LogIndex index) const {
    if (index == committed_.index) return committed_;
    return {held_[index - committed_.index - 1].epoch, index};
  }

  LogPosition committed_;
  std::deque<Held> held_;
  size_t bytes_ = 0;
};

}  // namespace ridge
