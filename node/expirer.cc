#include "node/expirer.h"

#include <algorithm>

#include "node/pinned_load.h"
#include "node/types/hash_fields.h"

namespace ridge {
namespace {

constexpr size_t kKeysPerStep = 256;
// Once a shard has caught up. Each slot with something due costs a seek, which many keys can share.
constexpr Duration kLoadEvery{500};
constexpr Duration kReloadAfter{10'000};

}  // namespace

void Expirer::ShardsChanged() {
  const auto gone = [this](const auto& each) {
    return std::ranges::count(shards_, each.first, &Shard::copy) == 0;
  };
  absl::erase_if(next_load_, gone);
  absl::erase_if(fields_wait_until_, gone);
}

void Expirer::Tick() {
  if (!reclaiming_) ReclaimCached();
  if (!loading_) LoadNext();
}

bool Expirer::MayWrite(const Shard& shard) const {
  return shard.Serving() && intake_.Takes(shard, /*growth=*/0);
}

UnixMs Expirer::NowIn(Shard& shard) const {
  return std::max(context_.loop.clock().WallTime(), shard.keyspace().clock());
}

// Goes round the shards until none has more due.
void Expirer::ReclaimCached() {
  intake_.Refresh();
  reclaiming_ = false;
  for (size_t left = shards_.size(); left > 0 && !reclaiming_; --left) {
    reclaiming_ = ReclaimSome(*shards_[next_to_reclaim_++ % shards_.size()]);
  }
  if (reclaiming_) context_.loop.Post([this] { ReclaimCached(); });
}

// Returns whether more may be due.
bool Expirer::ReclaimSome(Shard& shard) {
  if (!MayWrite(shard)) return false;
  const UnixMs now = NowIn(shard);
  size_t reclaimed = 0;
  for (int database = 0; database < kDatabases && reclaimed < kKeysPerStep; ++database) {
    const int number = shard.keyspace().DatabaseFor(database);
    for (size_t done = 1; done > 0 && reclaimed < kKeysPerStep; reclaimed += done) {
      if (!shard.keyspace().HasExpired(number, now)) break;
      Attempt attempt;
      attempt.Begin(shard.keyspace(), database, now);
      done = attempt.ReclaimExpired(kKeysPerStep - reclaimed);
      intake_.Took(attempt.Keep());
      if (done == 0) done = ReclaimFields(shard, database, now);
    }
  }
  shard.NoteEffects();
  return reclaimed >= kKeysPerStep;
}

// Of the hash that is due next, if there is one. Returns as how many keys that counts.
size_t Expirer::ReclaimFields(Shard& shard, int database, UnixMs now) {
  Instant& waits_until = fields_wait_until_[shard.copy()];
  if (context_.loop.clock().Now() < waits_until) return 0;
  Attempt attempt;
  attempt.Begin(shard.keyspace(), database, now);
  attempt.MarkRetry();
  const std::optional<KeyRef> key = attempt.FindExpired();
  if (!key) return 0;
  HashFields(*key).ReclaimExpired(kKeysPerStep);
  if (!attempt.doomed()) {
    constexpr size_t kBytesPerField = 256;
    const size_t bytes = attempt.Keep();
    intake_.Took(bytes);
    return 1 + bytes / kBytesPerField;
  }
  waits_until = Instant::max();
  LoadPinned(context_, cache_, shard, attempt.Undo(), [this, &shard](const absl::Status& status) {
    fields_wait_until_[shard.copy()] =
        status.ok() ? Instant() : context_.loop.clock().Now() + kReloadAfter;
    intake_.Refresh();
    // At once, while all that it has opened is pinned.
    if (status.ok() && ReclaimSome(shard) && !reclaiming_) ReclaimCached();
  });
  return 0;
}

void Expirer::LoadNext() {
  intake_.Refresh();
  const Instant instant = context_.loop.clock().Now();
  for (size_t left = shards_.size(); left > 0; --left) {
    const std::shared_ptr<Shard>& shard = shards_[next_to_load_++ % shards_.size()];
    if (!MayWrite(*shard) || instant < next_load_[shard->copy()]) continue;
    const UnixMs now = NowIn(*shard);
    std::vector<DeadlineCursor> cursors;
    for (int number = 0; number < kDatabases; ++number) {
      Database* database = shard->keyspace().FindDatabase(number);
      if (database == nullptr || database->cold_deadlines().first() >= now) continue;
      database->cold_deadlines().TakeDue(number, now, kKeysPerStep, cursors);
    }
    if (!cursors.empty()) return Load(shard, std::move(cursors), now);
  }
}

void Expirer::Load(const std::shared_ptr<Shard>& shard, std::vector<DeadlineCursor> cursors,
                   UnixMs now) {
  loading_ = true;
  Offload(
      context_.load_threads,
      [&store = shard->store(), cursors, now]() mutable {
        return ReadDueKeys(store, std::move(cursors), now, kKeysPerStep);
      },
      context_.loop,
      [this, shard, cursors, view = shard->keyspace().view()](const absl::StatusOr<DueKeys>& due) {
        Loaded(*shard, view, cursors, due);
      });
}

void Expirer::Loaded(Shard& shard, StoreView view, const std::vector<DeadlineCursor>& asked,
                     const absl::StatusOr<DueKeys>& due) {
  loading_ = false;
  Keyspace& keyspace = shard.keyspace();
  const bool usable = due.ok() && view == keyspace.view();
  for (const DeadlineCursor& cursor : usable ? due->cursors : asked) {
    keyspace.database(cursor.database).cold_deadlines().Lower(cursor.slot, cursor.next);
  }
  const Instant now = context_.loop.clock().Now();
  if (!due.ok()) {
    shard.NoteFailedRead(due.status());
    next_load_[shard.copy()] = now + kReloadAfter;
  } else if (usable) {
    cache_.Grew(keyspace.Install(view, /*pinned=*/false, due->keys));
    if (std::max(due->keys.size(), asked.size()) < kKeysPerStep)
      next_load_[shard.copy()] = now + kLoadEvery;
    // At once, or a sweep could take them back first.
    intake_.Refresh();
    ReclaimSome(shard);
  }
  LoadNext();
}

}  // namespace ridge
