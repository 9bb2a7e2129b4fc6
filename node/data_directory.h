#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cluster/membership.h"
#include "node/identity.h"
#include "node/log/node_log.h"
#include "node/shard.h"

namespace ridge {

// A node's files, and the steps from them to shards that are ready for workers:
//
//   identity   log/   shards/COPY_ID/
//
// Calls block. It outlives the shards and their workers. The caller keeps other processes out.
class DataDirectory {
 public:
  // The factory that Open takes keeps its stores here.
  static std::string StoresIn(const std::string& path) { return path + "/shards"; }

  // Makes a directory that has no data a new one.
  static absl::StatusOr<std::unique_ptr<DataDirectory>> Open(FileSystem& files,
                                                             const std::string& path,
                                                             std::unique_ptr<StoreFactory> stores,
                                                             LogOptions log_options);

  // Records this start in the map, and the cluster here. `node.disk_id` is filled in.
  absl::StatusOr<ShardMap> Join(MapStore& store, NodeInfo node, ClusterPlan plan);

  // Opens the copies that the formed `map` places on `self`, and replays the log into them. The
  // result has one element for each of the node's workers. A copy whose store cannot be opened is
  // there too, but down. Together they hold about `cache_bytes` at most.
  absl::StatusOr<std::vector<Shards>> Recover(const ShardMap& map, const NodeInfo& self,
                                              size_t cache_bytes);

  // Ends compaction, and any cut that waits for it, ahead of a stop.
  void Interrupt() { stores_->Interrupt(); }
  NodeLog& log() { return log_; }

 private:
  DataDirectory(FileSystem& files, std::string path, std::unique_ptr<StoreFactory> stores,
                LogOptions log_options, Identity identity);
  absl::Status Update(Identity identity);
  absl::StatusOr<std::shared_ptr<Shard>> OpenShard(const ShardConfig& config, NodeId self);
  absl::StatusOr<Shards> OpenShards(const ShardMap& map, NodeId self);

  FileSystem& files_;
  const std::string path_;
  const std::unique_ptr<StoreFactory> stores_;
  Identity identity_;
  NodeLog log_;
};

}  // namespace ridge
