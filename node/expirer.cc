#include "node/expirer.h"

#include <algorithm>
#include <limits>

#include "base/logging.h"

namespace ridge {
namespace {

constexpr size_t kKeysPerStep = 128;
constexpr size_t kKeysPerLoad = 1024;
constexpr UnixMs kRetryAfterMs = 10'000;

}  // namespace

Expirer::Expirer(const WorkerContext& context, Shard& shard) : context_(context), shard_(shard) {
  Keyspace& keyspace = shard.keyspace();
  for (int database = 0; database < kDatabases; ++database) {
    if (keyspace.Count(database).with_deadline == 0 || keyspace.database(database).complete())
      continue;
    for (int slot = keyspace.slots().first; slot <= keyspace.slots().last; ++slot) {
      cursors_.push_back({static_cast<Slot>(slot), database});
    }
  }
}

bool Expirer::Step() {
  if (!shard_.Serving() || !shard_.CanCommit() || context_.log.overfull()) return false;
  const UnixMs now = std::max(context_.loop.clock().WallTime(), shard_.keyspace().clock());
  size_t left = kKeysPerStep;
  for (int database = 0; database < kDatabases; ++database) {
    if (!shard_.keyspace().HasExpired(database, now)) continue;
    Attempt attempt;
    attempt.Begin(shard_.keyspace(), database, now);
    left -= attempt.ReclaimExpired(left);
  }
  shard_.NoteEffects();
  if (left > 0 && !loading_ && !cursors_.empty() && first_cold_deadline_ < now) LoadDue(now);
  return left == 0;
}

void Expirer::LoadDue(UnixMs now) {
  loading_ = true;
  Offload(
      context_.load_thread,
      [&store = shard_.store(), cursors = cursors_, now]() mutable {
        return ReadDueKeys(store, std::move(cursors), now, kKeysPerLoad);
      },
      context_.loop,
      [this, thaws = shard_.keyspace().thaws()](absl::StatusOr<DueKeys> due) {
        Loaded(thaws, std::move(due));
      });
}

void Expirer::Loaded(uint64_t thaws, absl::StatusOr<DueKeys> due) {
  loading_ = false;
  if (!due.ok()) {
    Log(Severity::kError, "cannot read the deadline index: {}", MessageOf(due.status()));
    first_cold_deadline_ = context_.loop.clock().WallTime() + kRetryAfterMs;
    return;
  }
  if (thaws != shard_.keyspace().thaws()) return;
  for (const StoredKey& key : due->keys) {
    if (!key.value().exists()) continue;
    shard_.keyspace().database(key.database).Install(HashedKey(key.name), key.value());
  }
  cursors_ = std::move(due->cursors);
  first_cold_deadline_ = std::numeric_limits<UnixMs>::max();
  for (const DeadlineCursor& cursor : cursors_) {
    first_cold_deadline_ = std::min(first_cold_deadline_, cursor.next.deadline);
  }
}

}  // namespace ridge
