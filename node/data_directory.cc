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
  return absl::OkStatus();
}

absl::StatusOr<ShardMap> DataDirectory::Join(MapStore& store, NodeInfo node, ClusterPlan plan) {
  node.disk_id = identity_.disk_id;
  const bool alone = node.peer_port == 0;
  RIDGE_ASSIGN_OR_RETURN(ShardMap map,
                         Register(store, {std::move(node), plan, identity_.cluster_id}));
  RIDGE_RETURN_IF_ERROR(Update({identity_.disk_id, map.cluster_id, identity_.copies, alone}));
  return map;
}

absl::StatusOr<std::shared_ptr<Shard>> DataDirectory::OpenShard(const ShardConfig& config,
                                                                NodeId self) {
  const CopyId copy = config.CopyOn(self)->id;
  RIDGE_ASSIGN_OR_RETURN(auto store,
                         stores_->Open(copy, /*create=*/!identity_.copies.contains(copy)));
  RIDGE_ASSIGN_OR_RETURN(StoredState stored, ReadStoredState(*store, config.slots));
  log_.NoteCut(copy, stored.position.index);
  return std::make_shared<Shard>(config, self, std::move(store), std::move(stored));
}

absl::StatusOr<Shards> DataDirectory::OpenShards(const ShardMap& map, NodeId self) {
  RIDGE_RETURN_IF_ERROR(files_.CreateDirectories(StoresIn(path_)));
  Shards shards;
  for (const ShardConfig& config : map.shards) {
    if (config.CopyOn(self) == nullptr) continue;
    absl::StatusOr<std::shared_ptr<Shard>> shard = OpenShard(config, self);
    if (shard.ok()) {
      shards.push_back(*std::move(shard));
    } else if (identity_.copies.contains(config.CopyOn(self)->id)) {
      shards.push_back(std::make_shared<Shard>(config, self, nullptr, StoredState()));
      shards.back()->TakeDown(shard.status());
    } else {
      return shard.status();
    }
  }
  // That is no one store's damage, and nothing could be served.
  if (!shards.empty() && std::ranges::all_of(shards, &Shard::down)) return shards[0]->trouble();
  return shards;
}

absl::StatusOr<std::vector<Shards>> DataDirectory::Recover(const ShardMap& map,
                                                           const NodeInfo& self,
                                                           size_t cache_bytes) {
  RIDGE_ASSIGN_OR_RETURN(Shards shards, OpenShards(map, self.id));
  absl::flat_hash_map<CopyId, Shard*> by_copy;
  Identity identity = identity_;
  for (const auto& shard : shards) {
    by_copy[shard->copy()] = shard.get();
    identity.copies.insert(shard->copy());
  }

  ReplayRoom room(shards, log_, cache_bytes);
  RIDGE_RETURN_IF_ERROR(
      log_.Recover(/*is_new=*/identity_.copies.empty(), [&](CopyId copy, const Entry& entry) {
        const auto shard = by_copy.find(copy);
        if (shard == by_copy.end())
          return absl::DataLossError("it has entries of a copy that the map does not place here");
        // An epoch above the map's could be given out again, to other entries.
        if (entry.position.epoch > shard->second->config().epoch) {
          return absl::DataLossError("it is newer than the map; restore the latest map");
        }
        return room.Replay(*shard->second, entry);
      }));
  RIDGE_RETURN_IF_ERROR(Update(std::move(identity)));

  std::vector<Shards> by_worker(self.workers);
  for (auto& shard : shards) {
    const uint16_t worker = map.EndpointOf(shard->config(), self.id).worker;
    by_worker[worker].push_back(std::move(shard));
  }
  log_.PrepareFiles(std::min<size_t>(self.workers, shards.size()));
  return by_worker;
}

}  // namespace ridge
