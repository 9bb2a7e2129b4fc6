#include "node/data_directory.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"
#include "node/replay_room.h"
#include "node/store/row_reader.h"

namespace ridge {
namespace {

absl::StatusOr<Identity> CreateIdentity(FileSystem& files, const std::string& path) {
  RIDGE_ASSIGN_OR_RETURN(const std::vector<std::string> names, files.List(path));
  for (const std::string& name : names) {
    if (name != "log" && name != "shards") continue;
    return absl::FailedPreconditionError(fmt::format(
        "{0} holds {1}/ but no identity file; restore {0}/identity, or use another --dir", path,
        name));
  }
  Identity identity{.disk_id = RandomId()};
  RIDGE_RETURN_IF_ERROR(WriteIdentity(files, path, identity));
  return identity;
}

absl::flat_hash_map<CopyId, Shard*> ByCopy(const Shards& shards) {
  absl::flat_hash_map<CopyId, Shard*> by_copy;
  for (const auto& shard : shards) by_copy[shard->copy()] = shard.get();
  return by_copy;
}

// A copy whose entries do not follow on from its store is lost, and the others go on.
absl::Status ReplayOrTakeDown(ReplayRoom& room, Shard& shard, const Entry& entry) {
  absl::Status replayed = room.Replay(shard, entry);
  if (!absl::IsDataLoss(replayed)) return replayed;
  shard.TakeDown(replayed);
  return absl::OkStatus();
}

Identity WithCopies(Identity identity, const Shards& shards) {
  for (const auto& shard : shards) identity.copies.insert(shard->copy());
  return identity;
}

}  // namespace

absl::StatusOr<std::unique_ptr<DataDirectory>> DataDirectory::Open(
    FileSystem& files, const std::string& path, std::unique_ptr<StoreFactory> stores,
    LogOptions log_options) {
  RIDGE_RETURN_IF_ERROR(files.CreateDirectories(path));
  // A process that was killed may have left an identity that a power cut would still take back.
  RIDGE_RETURN_IF_ERROR(files.SyncDirectory(path));
  absl::StatusOr<Identity> identity = ReadIdentity(files, path);
  if (absl::IsNotFound(identity.status())) identity = CreateIdentity(files, path);
  RIDGE_RETURN_IF_ERROR(identity.status());
  std::unique_ptr<DataDirectory> data(
      new DataDirectory(files, path, std::move(stores), log_options, *std::move(identity)));
  RIDGE_RETURN_IF_ERROR(data->log_.MakeRoomToStart());
  return data;
}

DataDirectory::DataDirectory(FileSystem& files, std::string path,
                             std::unique_ptr<StoreFactory> stores, LogOptions log_options,
                             Identity identity)
    : files_(files),
      path_(std::move(path)),
      stores_(std::move(stores)),
      identity_(std::move(identity)),
      log_(files, path_ + "/log", identity_.disk_id, log_options) {}

absl::Status DataDirectory::Update(Identity identity) {
  if (identity != identity_) RIDGE_RETURN_IF_ERROR(WriteIdentity(files_, path_, identity));
  identity_ = std::move(identity);
  has_dropped_ = !identity_.dropped.empty();
  return absl::OkStatus();
}

absl::StatusOr<ShardMap> DataDirectory::Join(MapStore& store, NodeInfo node, ClusterPlan plan) {
  map_store_ = &store;
  node.disk_id = identity_.disk_id;
  Identity identity = identity_;
  identity.keeps_map = node.peer_port == 0;
  RIDGE_ASSIGN_OR_RETURN(ShardMap map,
                         Register(store, {std::move(node), plan, identity_.cluster_id}));
  identity.cluster_id = map.cluster_id;
  RIDGE_RETURN_IF_ERROR(Update(std::move(identity)));
  return map;
}

absl::StatusOr<std::shared_ptr<Shard>> DataDirectory::OpenShard(const ShardConfig& config,
                                                                NodeId self) {
  const CopyId copy = config.CopyOn(self)->id;
  RIDGE_ASSIGN_OR_RETURN(auto store,
                         stores_->Open(copy, /*create=*/!identity_.copies.contains(copy)));
  RIDGE_ASSIGN_OR_RETURN(StoredState stored, ReadStoredState(*store, config.slots));
  log_.NoteReplaced(copy, stored.position.index);
  return std::make_shared<Shard>(config, self, std::move(store), std::move(stored));
}

// A copy that was here and cannot be opened is down. One that cannot be created is left out.
absl::Status DataDirectory::OpenShards(std::span<const ShardConfig> configs, NodeId self,
                                       Shards& opened) {
  RIDGE_RETURN_IF_ERROR(files_.CreateDirectories(StoresIn(path_)));
  absl::Status status;
  for (const ShardConfig& config : configs) {
    if (config.CopyOn(self) == nullptr) continue;
    absl::StatusOr<std::shared_ptr<Shard>> shard = OpenShard(config, self);
    if (shard.ok()) {
      opened.push_back(*std::move(shard));
    } else if (identity_.copies.contains(config.CopyOn(self)->id)) {
      opened.push_back(std::make_shared<Shard>(config, self, nullptr, StoredState()));
      opened.back()->TakeDown(shard.status());
    } else {
      status.Update(shard.status());
    }
  }
  return status;
}

absl::StatusOr<std::vector<Shards>> DataDirectory::Recover(const ShardMap& map,
                                                           const NodeInfo& self,
                                                           size_t cache_bytes) {
  const absl::Status older_map =
      absl::DataLossError("it is newer than the map; restore the latest map");
  const bool is_new = identity_.copies.empty() && identity_.last_dropped == CopyId{};
  std::set<CopyId> unplaced = identity_.copies;
  for (const ShardConfig& config : map.shards) {
    if (const CopyConfig* copy = config.CopyOn(self.id)) unplaced.erase(copy->id);
  }
  if (!unplaced.empty() && *unplaced.rbegin() >= CopyId{map.next_id}) {
    return absl::DataLossError(fmt::format("cannot use {}: {}", path_, MessageOf(older_map)));
  }
  Shards shards;
  // The workers go on trying to create what a full disk has no room for.
  if (absl::Status opened = OpenShards(map.shards, self.id, shards);
      !opened.ok() && (is_new || !absl::IsResourceExhausted(opened))) {
    return opened;
  }
  const auto is_useless = [&](const auto& shard) {
    const absl::Status& cause = shard->trouble();
    const bool rebuilt =
        map.plan.copies > 1 && (absl::IsDataLoss(cause) || absl::IsNotFound(cause));
    return shard->down() && !rebuilt;
  };
  // Nothing could ever be served.
  if (!shards.empty() && std::ranges::all_of(shards, is_useless)) return shards[0]->trouble();

  const auto by_copy = ByCopy(shards);
  ReplayRoom room(shards, log_, cache_bytes);
  const bool has_peers = map.plan.copies > 1;
  bool map_is_older = false;
  const absl::Status replayed = log_.Recover(is_new, [&](CopyId copy, const Entry& entry) {
    // An epoch above the map's could be given out again, to other entries.
    map_is_older = entry.position.epoch > map.last_epoch;
    if (map_is_older) return absl::Status(older_map);
    const auto shard = by_copy.find(copy);
    if (shard != by_copy.end()) {
      return has_peers ? ReplayOrTakeDown(room, *shard->second, entry)
                       : room.Replay(*shard->second, entry);
    }
    if (!unplaced.contains(copy)) log_.Forget(copy);
    return absl::OkStatus();
  });
  if (absl::IsDataLoss(replayed) && !map_is_older && has_peers) return GiveUpLog(self, replayed);
  RIDGE_RETURN_IF_ERROR(replayed);
  RIDGE_RETURN_IF_ERROR(Update(WithCopies(identity_, shards)));
  RIDGE_RETURN_IF_ERROR(Drop(std::vector(unplaced.begin(), unplaced.end())));

  std::vector<Shards> by_worker(self.workers);
  for (auto& shard : shards) {
    const uint16_t worker = map.EndpointOf(shard->config(), self.id).worker;
    by_worker[worker].push_back(std::move(shard));
  }
  log_.PrepareFiles(std::min<size_t>(self.workers, shards.size()));
  return by_worker;
}

// The map comes first, so that no copy which has lost its log still counts as complete.
absl::Status DataDirectory::GiveUpLog(const NodeInfo& self, const absl::Status& damage) {
  const std::string aside = fmt::format("{}/damaged-log-{}", path_, self.incarnation);
  absl::Status status = GiveUpCopies(*map_store_, self.id);
  if (status.ok()) status = files_.Rename(path_ + "/log", aside);
  if (status.ok()) {
    status = NodeLog(files_, path_ + "/log", identity_.disk_id, {})
                 .Recover(/*is_new=*/true, [](CopyId, const Entry&) { return absl::OkStatus(); });
  }
  absl::Status result = absl::DataLossError(
      status.ok()
          ? fmt::format("{}; this node catches up from its peers instead. Remove {} once "
                        "it is healthy",
                        MessageOf(damage), aside)
          : fmt::format("{}; it cannot be set aside: {}", MessageOf(damage), MessageOf(status)));
  if (status.ok() || absl::IsUnavailable(status)) result.SetPayload(kStartOver, {});
  return result;
}

absl::Status DataDirectory::Change(CopyChanges changes, NodeId self, Shards& opened) {
  changes.close.clear();
  absl::Status status;
  for (const CopyId copy : changes.adopt) status.Update(stores_->Adopt(copy));
  status.Update(Drop(changes.drop));
  if (!changes.drop.empty())
    dropped_by_version_ = std::max(dropped_by_version_, changes.map_version);
  if (changes.remove_dropped && changes.map_version >= dropped_by_version_)
    status.Update(RemoveDropped());
  if (!changes.open.empty()) status.Update(Reopen(changes.open, self, changes.cache_bytes, opened));
  return status;
}

absl::Status DataDirectory::Reopen(std::span<const ShardConfig> configs, NodeId self,
                                   size_t cache_bytes, Shards& opened) {
  Shards shards;
  absl::Status status = OpenShards(configs, self, shards);
  RIDGE_RETURN_IF_ERROR(Update(WithCopies(identity_, shards)));
  const auto by_copy = ByCopy(shards);
  CopyIndexes after;
  for (const auto& shard : shards) {
    if (!shard->down()) after[shard->copy()] = shard->cut_index();
  }
  ReplayRoom room(shards, log_, cache_bytes);
  const auto replay = [&](CopyId copy, const Entry& entry) {
    return ReplayOrTakeDown(room, *by_copy.at(copy), entry);
  };
  LogCursor cursor;
  absl::StatusOr<bool> at_end = after.empty();
  while (at_end.ok() && !*at_end) at_end = log_.Scan(after, cursor, SIZE_MAX, replay);
  if (!at_end.ok() && !absl::IsDataLoss(at_end.status())) return at_end.status();
  for (const auto& shard : shards) {
    if (!at_end.ok() && !shard->down()) shard->TakeDown(at_end.status());
  }
  opened = std::move(shards);
  return status;
}

absl::Status DataDirectory::Drop(std::span<const CopyId> copies) {
  Identity identity = identity_;
  for (const CopyId copy : copies) {
    identity.copies.erase(copy);
    identity.dropped.insert(copy);
    identity.last_dropped = std::max(identity.last_dropped, copy);
  }
  absl::Status status = Update(std::move(identity));
  // Even so: the next start drops them again.
  for (const CopyId copy : copies) log_.Forget(copy);
  return status;
}

absl::Status DataDirectory::RemoveDropped() {
  for (const CopyId copy : identity_.dropped) RIDGE_RETURN_IF_ERROR(stores_->Remove(copy));
  Identity identity = identity_;
  identity.dropped.clear();
  return Update(std::move(identity));
}

}  // namespace ridge
