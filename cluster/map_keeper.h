#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/executor.h"
#include "cluster/map_store.h"

namespace ridge {

// A process's way to the map store, which it alone uses, on one thread. It passes on each newer
// map, and writes all the edits that have gathered in one compare-and-swap. Thread-safe.
class MapKeeper {
 public:
  // Changes the newest map, and says whether it did. It may be called again on a later one, which
  // may hold its change already: a write with no answer can still land.
  using Edit = absl::AnyInvocable<bool(ShardMap&)>;
  using Publish = std::function<void(const std::shared_ptr<const ShardMap>&)>;

  // `thread` stops before the keeper is destroyed. `publish` and each `done` are called there.
  MapKeeper(MapStore& store, Executor& thread, Publish publish)
      : store_(store), thread_(thread), publish_(std::move(publish)) {}

  // Nothing happens before this. `map` is known already, and is not published.
  void Start(std::shared_ptr<const ShardMap> map);
  // `done` is called once the edit is in a published map, or certainly never will be. So it may
  // take as long as the store is down.
  void Propose(Edit edit, Task done);
  // The store may have changed.
  void Poke();
  // Called about every kTickEvery, to try again what has failed and to find changes that no watch
  // has told of.
  void Tick();

  bool failing() const { return failing_; }

  static constexpr Duration kTickEvery{100};

 private:
  struct Proposal {
    Edit edit;
    Task done;
  };

  void Step();
  absl::Status Read();
  absl::Status Write();
  static void Finish(std::vector<Proposal>& proposals);

  MapStore& store_;
  Executor& thread_;
  const Publish publish_;
  std::atomic<bool> step_due_ = true;
  std::atomic<bool> failing_ = false;
  std::atomic<int> ticks_ = 0;

  std::mutex mutex_;
  std::vector<Proposal> proposed_;

  // The thread's.
  std::shared_ptr<const ShardMap> map_;
  std::vector<Proposal> unsent_;
  std::vector<Proposal> undecided_;
  std::optional<uint64_t> written_over_;  // The version that the last write was to replace.
};

}  // namespace ridge
