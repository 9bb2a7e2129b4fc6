#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/memory_budget.h"
#include "cluster/map_keeper.h"
#include "tests/support/fake_disk.h"
#include "tests/support/sim_map_service.h"
#include "tests/support/sim_options.h"

namespace ridge {

class DataDirectory;
class PeerWatch;
class Shard;
class StoreFactory;
struct ServerInfo;

// The first four are one for each worker. kMain ticks the keeper and sees a stop through.
enum class SimThread { kLoop, kLog, kLoad, kCut, kCopy, kWatch, kMap, kMain };
inline constexpr int kSimThreads = 8;

// One life of a process, wired as `ridge node` is, or as `ridge proxy` is if it has no disk.
// Destroying it kills it.
class SimNode {
 public:
  static constexpr const char* kDirectory = "/data";
  // A router's port is its number and this much more. A worker's counts from the first peer port.
  static constexpr int kFirstClientPort = -1000;

  // `disk` outlives it. Without `maps`, it is alone and keeps the map there.
  SimNode(SimScheduler& scheduler, SimNetwork& network, SimMapService* maps,
          const SimOptions& options, int host, FakeDisk* disk);
  ~SimNode();

  // The steps of a start. The first two can be repeated after Unavailable, and `map` is formed.
  absl::Status Join();
  absl::StatusOr<std::shared_ptr<const ShardMap>> ReadMap();
  absl::Status Serve(const std::shared_ptr<const ShardMap>& map);
  bool serving() const { return !lanes_.empty(); }

  // Holds or releases that thread of every worker.
  void Hold(SimThread thread, bool held);
  // The same for all its threads, as SIGSTOP and SIGCONT do.
  void Pause(bool paused);
  // As SIGTERM: it hands its shards over, drains, and ends its logs. All that is left once `done`
  // is called, in an event of its own, is to destroy it.
  void BeginStop(absl::AnyInvocable<void(absl::Status)> done);
  bool stopping() const { return stopper_ != nullptr; }
  // Runs the simulation until such a stop is over.
  absl::Status StopCleanly();

  int lanes() const { return options_.workers; }
  int64_t sessions() const;
  uint64_t repeated_replies() const;
  MemoryBudget& memory() { return memory_; }
  SimClock& clock() { return clock_; }
  // Null if no worker has it open.
  Shard* FindCopy(CopyId copy) const;

 private:
  struct Thread;
  struct Lane;
  enum class StopStage { kLeave, kDrainRouters, kDrainWorkers, kOver };

  std::unique_ptr<StoreFactory> MakeStores() const;
  void MeetPeers(const std::shared_ptr<const ShardMap>& map);
  void Publish(const std::shared_ptr<const ShardMap>& map);
  void StopThreads();
  void PollStop();
  bool HasPassed(StopStage stage, Lane& lane);

  SimScheduler& scheduler_;
  SimNetwork& network_;
  const SimOptions options_;
  const int host_;
  FakeDisk* const disk_;
  NodeInfo self_;
  SimClock clock_;
  MemoryBudget memory_;
  std::unique_ptr<DataDirectory> data_;
  SimLoop main_thread_;
  SimExecutor map_thread_, copy_thread_;
  const std::unique_ptr<Thread> watch_thread_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  const std::unique_ptr<MapStore> store_;
  MapKeeper keeper_;
  std::unique_ptr<ServerInfo> server_;
  std::unique_ptr<PeerWatch> watch_;
  std::unique_ptr<Subscription> map_watch_, keeper_ticker_, stopper_;

  StopStage stop_stage_ = StopStage::kLeave;
  Instant stop_stage_began_;
  absl::AnyInvocable<void(absl::Status)> on_stopped_;
};

}  // namespace ridge
