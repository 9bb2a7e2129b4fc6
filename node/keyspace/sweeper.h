#pragma once

#include <cstdint>
#include <vector>

#include "node/keyspace/keyspace.h"

namespace ridge {

// Keeps some hot tiers within a limit together. It goes round their databases in laps, and evicts
// the clean records that were used only once. The others age slowly, unless a lap finds too few of
// those, so a scan of many times the limit replaces only other cold records.
class Sweeper {
 public:
  explicit Sweeper(std::vector<Keyspace*> keyspaces) : keyspaces_(std::move(keyspaces)) {}

  void Replace(std::vector<Keyspace*> keyspaces) {
    if (keyspaces != keyspaces_) *this = Sweeper(std::move(keyspaces));
  }

  CacheUsage Measure() const;
  // Frees garbage, and evicts down to `limit` as far as there are clean records. Stops early, and
  // returns true, after going through `effort` bytes. No attempt is under way.
  bool Sweep(size_t limit, int64_t effort = INT64_MAX);

 private:
  void Compact();
  void Evict(int64_t excess);
  void MoveOn();
  Keyspace& keyspace() const { return *keyspaces_[hand_ / kDatabases]; }
  Database* database() const { return keyspace().FindDatabase(hand_ % kDatabases); }

  std::vector<Keyspace*> keyspaces_;
  int64_t effort_ = 0;
  size_t hand_ = 0;
  size_t chunks_left_ = 0;  // Of the database at the hand, so that no record is swept twice a lap.
  Database::Swept lap_;
  uint64_t laps_ = 0;
  bool aging_ = false;
  int barren_laps_ = 0;
};

}  // namespace ridge
