#include "node/keyspace/sweeper.h"

namespace ridge {
namespace {

// Enough for the hottest record to age and be evicted.
constexpr int kMaxBarrenLaps = 5;

// So that records which were hot once do not keep their place for ever.
constexpr int kLapsPerAge = 8;

// Moving live records is then paid for by the writes that made the garbage.
bool HasMuchGarbage(const CacheUsage& usage) {
  return usage.garbage > (usage.clean + usage.dirty) / 4 + (size_t{32} << 10);
}

// Dirty records are only moved.
bool IsWorthSweeping(const CacheUsage& usage) {
  return usage.clean + usage.garbage > usage.dirty / 8;
}

}  // namespace

CacheUsage Sweeper::Measure() const {
  CacheUsage total;
  for (const Keyspace* each : keyspaces_) total += each->usage();
  return total;
}

bool Sweeper::Sweep(size_t limit, int64_t effort) {
  effort_ = effort;
  if (const size_t held = Measure().held; held > limit) Evict(held - limit);
  Compact();
  return effort_ <= 0;
}

void Sweeper::Compact() {
  for (Keyspace* each : keyspaces_) {
    for (int number = 0; number < kDatabases; ++number) {
      Database* target = each->FindDatabase(number);
      // The garbage of a frozen database may all be in chunks that cannot be swept.
      if (target == nullptr || target->usage().frozen > 0) continue;
      while (effort_ > 0 && target->sweepable_chunks() > 0 && HasMuchGarbage(target->usage())) {
        effort_ -= target->Sweep(Database::SweepMode::kCompact, each->pins()).bytes;
      }
    }
  }
}

void Sweeper::Evict(int64_t excess) {
  while (excess > 0 && effort_ > 0) {
    if (barren_laps_ == kMaxBarrenLaps) {
      barren_laps_ = 0;
      return;
    }
    Database* target = database();
    if (chunks_left_ == 0 || target == nullptr || target->sweepable_chunks() == 0) {
      MoveOn();
      continue;
    }
    --chunks_left_;
    const auto mode = aging_ ? Database::SweepMode::kAge : Database::SweepMode::kEvict;
    excess -= target->usage().held;
    const Database::Swept swept = target->Sweep(mode, keyspace().pins());
    excess += target->usage().held;
    effort_ -= swept.bytes;
    lap_.evicted += swept.evicted;
    lap_.kept_clean += swept.kept_clean;
  }
}

void Sweeper::MoveOn() {
  hand_ = (hand_ + 1) % (keyspaces_.size() * kDatabases);
  if (hand_ == 0) {
    aging_ = lap_.evicted < lap_.kept_clean / 4 || ++laps_ % kLapsPerAge == 0;
    barren_laps_ = lap_.evicted == 0 ? barren_laps_ + 1 : 0;
    lap_ = {};
  }
  Database* target = database();
  chunks_left_ =
      target != nullptr && IsWorthSweeping(target->usage()) ? target->sweepable_chunks() : 0;
}

}  // namespace ridge
