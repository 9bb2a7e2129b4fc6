#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cluster/membership.h"
#include "node/identity.h"
#include "node/log/node_log.h"
#include "node/shard.h"

namespace ridge {

// What one worker wants done to its copies while it runs, in this order.
struct CopyChanges {
  uint64_t map_version = 0;   // By which it has decided.
  Shards close;               // Nobody else has a share in them.
  std::vector<CopyId> adopt;  // Their stores are replaced by the files that were fetched.
  std::vector<CopyId> drop;
  bool remove_dropped = false;  // The files of all that any worker has dropped.
  std::vector<ShardConfig> open;
  size_t cache_bytes = 0;  // For those together.
};

// A node's files, and the steps from them to shards that are ready for workers:
//
//   identity   log/   shards/COPY_ID/
//
// Calls block, and are for one thread at a time. It outlives the shards and their workers. The
// caller keeps other processes out.
class DataDirectory {
 public:
  // The factory that Open takes keeps its stores here.
  static std::string StoresIn(const std::string& path) { return path + "/shards"; }

  // Makes a directory that has no data a new one.
  static absl::StatusOr<std::unique_ptr<DataDirectory>> Open(FileSystem& files,
                                                             const std::string& path,
                                                             std::unique_ptr<StoreFactory> stores,
                                                             LogOptions log_options);

  // Records this start in the map, and the cluster here. `node.disk_id` is filled in. A node
  // with no peer port is alone, and keeps the map in its directory. `store` lasts through Recover.
  absl::StatusOr<ShardMap> Join(MapStore& store, NodeInfo node, ClusterPlan plan);

  // Opens the copies that the formed `map` places on `self`, and replays the log into them. The
  // result has one element for each of the node's workers. A copy whose store cannot be opened is
  // there too, but down. Together they hold about `cache_bytes` at most.
  //
  // A damaged log is set aside if every shard is in sync elsewhere. The result then
  // AsksToStartOver, from Open.
  absl::StatusOr<std::vector<Shards>> Recover(const ShardMap& map, const NodeInfo& self,
                                              size_t cache_bytes);

  static bool AsksToStartOver(const absl::Status& status) {
    return status.GetPayload(kStartOver).has_value();
  }

  // Carries out as much as it can, and returns the first failure. After Recover.
  absl::Status Change(CopyChanges changes, NodeId self, Shards& opened);

  // These are thread-safe.
  bool has_dropped() const { return has_dropped_; }
  StoreFactory& stores() { return *stores_; }
  // Ends compaction, and any cut that waits for it, ahead of a stop.
  void Interrupt() { stores_->Interrupt(); }
  NodeLog& log() { return log_; }

 private:
  static constexpr const char* kStartOver = "ridge/start-over";

  DataDirectory(FileSystem& files, std::string path, std::unique_ptr<StoreFactory> stores,
                LogOptions log_options, Identity identity);
  absl::Status Update(Identity identity);
  absl::StatusOr<std::shared_ptr<Shard>> OpenShard(const ShardConfig& config, NodeId self);
  absl::Status OpenShards(std::span<const ShardConfig> configs, NodeId self, Shards& opened);
  absl::Status Reopen(std::span<const ShardConfig> configs, NodeId self, size_t cache_bytes,
                      Shards& opened);
  absl::Status GiveUpLog(const NodeInfo& self, const absl::Status& damage);
  absl::Status Drop(std::span<const CopyId> copies);
  absl::Status RemoveDropped();

  FileSystem& files_;
  const std::string path_;
  const std::unique_ptr<StoreFactory> stores_;
  MapStore* map_store_ = nullptr;
  Identity identity_;
  uint64_t dropped_by_version_ = 0;  // No older map can say that those files are not needed.
  std::atomic<bool> has_dropped_ = false;
  NodeLog log_;
};

}  // namespace ridge
