#include "node/shard_roster.h"

#include <algorithm>

#include "base/logging.h"
#include "base/random.h"
#include "node/data_directory.h"

namespace ridge {
namespace {

// A node's starts count for more than all the copies that it opens in one.
constexpr int kLivesPerStartBits = 32;

// Until then a dropped copy may be all that is left of a shard.
bool EveryShardCanCommit(const ShardMap& map) {
  return std::ranges::all_of(map.shards, [](const ShardConfig& shard) {
    return shard.copies.size() >= shard.least_copies() && shard.lost_disk == 0;
  });
}

void LogChange(const ShardMap& map, const ShardConfig& shard) {
  std::string names;
  for (const CopyConfig& copy : shard.copies) names += " " + map.FindNode(copy.node)->name;
  if (!shard.learners.empty()) names += "; learning:";
  for (const CopyConfig& copy : shard.learners) names += " " + map.FindNode(copy.node)->name;
  Log(Severity::kInfo, "leading shard {} in epoch {}; in sync:{}", static_cast<uint32_t>(shard.id),
      static_cast<uint64_t>(shard.epoch), names);
}

}  // namespace

ShardRoster::ShardRoster(const WorkerContext& context, Shards recovered, Surroundings& world,
                         Owner& owner)
    : context_(context),
      world_(world),
      owner_(owner),
      arriving_(std::move(recovered)),
      last_life_(context.node.incarnation << kLivesPerStartBits),
      fetcher_({context.loop, context.dialer, context.node.id, RandomId()}, context.copy_thread,
               context.data.stores(), [this](CopyId copy) { FilesFetched(copy); }) {}

bool ShardRoster::IsPlacedHere(const Shard& shard) const {
  const CopyConfig* placed = map_->ShardOf(shard.config().slots.first).CopyOn(context_.node.id);
  return placed != nullptr && placed->id == shard.copy();
}

void ShardRoster::MapChanged(const std::shared_ptr<const ShardMap>& map) {
  map_ = map;
  fetcher_.MapChanged(map);
  const Instant now = context_.loop.clock().Now();
  for (const auto& shard : Shards(shards_)) {
    const ShardConfig& config = map->ShardOf(shard->config().slots.first);
    if (!IsPlacedHere(*shard)) {
      Retire(*shard);
    } else if (config.revision != shard->config().revision) {
      if (config.primary() == context_.node.id) LogChange(*map, config);
      context_.log.Retain(shard->copy(), !config.learners.empty());
      shard->MapChanged(config, now);
    }
  }
  Admit(now);
  due_ = true;
  Rearrange();
}

void ShardRoster::Admit(Instant now) {
  for (const auto& shard : std::exchange(arriving_, {})) {
    if (!IsPlacedHere(*shard)) {
      retired_.push_back(shard);
      continue;
    }
    const ShardConfig& config = map_->ShardOf(shard->config().slots.first);
    shards_.push_back(shard);
    by_copy_[shard->copy()] = shard.get();
    context_.log.Retain(shard->copy(), !config.learners.empty());
    shard->Attach(owner_, world_, replication::Life{++last_life_}, now);
    shard->MapChanged(config, now);
  }
  owner_.ShardsChanged();
}

// The caller tells the owner.
void ShardRoster::Retire(Shard& shard) {
  shard.Detach();
  if (fetching_.erase(shard.copy()) > 0) fetcher_.Cancel(shard.copy());
  retired_.push_back(shard.shared_from_this());
  by_copy_.erase(shard.copy());
  std::erase(shards_, retired_.back());
}

void ShardRoster::Tick() {
  // Backwards, since one may be retired.
  for (size_t at = shards_.size(); at-- > 0;) FollowPrimary(*shards_[at]);
  fetcher_.Tick();
  Rearrange();
}

void ShardRoster::FollowPrimary(Shard& shard) {
  const Backup* backup = shard.replica().backup();
  // Its next life starts from the map, which must not be behind what this one has heard.
  if (backup != nullptr && backup->diverged() && shard.config().epoch == shard.replica().epoch()) {
    Retire(shard);
    owner_.ShardsChanged();
  } else if (backup != nullptr && backup->wants_files()) {
    fetching_.insert(shard.copy());
    fetcher_.Fetch(shard.copy(), map_->EndpointOf(shard.config(), backup->primary().node),
                   backup->primary().id);
  } else if (!fetching_.empty() && fetching_.erase(shard.copy()) > 0) {
    fetcher_.Cancel(shard.copy());
  }
}

void ShardRoster::FilesFetched(CopyId copy) {
  fetching_.erase(copy);
  Shard* shard = Find(copy);
  const Backup* backup = shard != nullptr ? shard->replica().backup() : nullptr;
  if (backup == nullptr || !backup->wants_files()) return;
  fetched_.insert(copy);
  Retire(*shard);
  owner_.ShardsChanged();
}

std::vector<ShardConfig> ShardRoster::FindMissing() const {
  std::vector<ShardConfig> missing;
  for (const ShardConfig& config : map_->shards) {
    const CopyConfig* copy = config.CopyOn(context_.node.id);
    if (copy != nullptr && map_->EndpointOf(config, copy->node).worker == context_.number &&
        Find(copy->id) == nullptr && std::ranges::count(retired_, copy->id, &Shard::copy) == 0) {
      missing.push_back(config);
    }
  }
  return missing;
}

void ShardRoster::Rearrange() {
  if (busy_ || (!due_ && retired_.empty()) || context_.loop.clock().Now() < retry_at_) return;
  CopyChanges changes{
      .map_version = map_->version,
      .remove_dropped = EveryShardCanCommit(*map_) && context_.data.has_dropped(),
      .cache_bytes = static_cast<size_t>(context_.memory.cache_allowance() * context_.portion / 4)};
  for (auto& shard : retired_) {
    if (shard.use_count() > 1) continue;
    if (!IsPlacedHere(*shard)) changes.drop.push_back(shard->copy());
    if (fetched_.erase(shard->copy()) > 0) changes.adopt.push_back(shard->copy());
    changes.close.push_back(std::move(shard));
  }
  std::erase(retired_, nullptr);
  if (std::exchange(due_, false) || !changes.close.empty()) changes.open = FindMissing();
  if (changes.close.empty() && changes.open.empty() && !changes.remove_dropped) return;

  busy_ = true;
  const bool drops = !changes.drop.empty();
  Offload(
      context_.copy_thread,
      [&context = context_, changes = std::move(changes)]() mutable {
        Shards opened;
        absl::Status status = context.data.Change(std::move(changes), context.node.id, opened);
        return std::pair(std::move(status), std::move(opened));
      },
      context_.loop,
      [this, drops](std::pair<absl::Status, Shards> result) {
        const Instant now = context_.loop.clock().Now();
        const absl::Status& status = result.first;
        busy_ = false;
        due_ |= drops || !status.ok();
        if (!status.ok()) retry_at_ = now + kRetryAfter;
        if (std::exchange(last_failure_, status).code() != status.code() && !status.ok()) {
          Log(Severity::kError, "cannot change this node's copies, and will keep trying: {}",
              MessageOf(status));
        }
        arriving_ = std::move(result.second);
        if (!arriving_.empty()) Admit(now);
      });
}

}  // namespace ridge
