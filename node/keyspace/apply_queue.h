#pragma once

#include <deque>
#include <string>

#include "node/keyspace/keyspace.h"
#include "node/replication/entry.h"

namespace ridge {

// Committed entries on their way into a keyspace. One that edits something cold waits here until
// that is loaded, and so do those after it.
class ApplyQueue {
 public:
  bool empty() const { return waiting_.empty(); }
  size_t bytes() const { return bytes_; }
  // The last entry that was applied. It is not empty.
  LogPosition applied() const { return waiting_.front().previous; }

  void Add(Keyspace& keyspace, const Entry& entry) {
    if (empty() && !keyspace.HasColdBases(entry.effects)) [[likely]] {
      return keyspace.Apply(entry.position.index, entry.time, entry.effects);
    }
    waiting_.push_back({entry.previous(), entry.time, std::string(entry.effects)});
    bytes_ += sizeof(Waiting) + entry.effects.size();
  }

  // Applies as many as it can. Unless it is then empty, the result is what the next few need.
  ColdNeeds Advance(Keyspace& keyspace) {
    for (; !empty() && !keyspace.HasColdBases(waiting_.front().effects); waiting_.pop_front()) {
      const Waiting& next = waiting_.front();
      keyspace.Apply(next.previous.index + 1, next.time, next.effects);
      bytes_ -= sizeof(Waiting) + next.effects.size();
    }
    constexpr size_t kKeysPerLoad = 512;
    ColdNeeds needs;
    for (size_t at = 0; at < waiting_.size() && needs.opened.size() < kKeysPerLoad; ++at) {
      keyspace.FindColdBases(waiting_[at].effects, needs);
    }
    return needs;
  }

 private:
  struct Waiting {
    LogPosition previous;
    UnixMs time;
    std::string effects;
  };

  std::deque<Waiting> waiting_;
  size_t bytes_ = 0;
};

}  // namespace ridge
