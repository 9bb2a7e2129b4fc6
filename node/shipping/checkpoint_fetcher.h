#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "cluster/outbound_link.h"
#include "node/shipping/throttle.h"
#include "node/store/store.h"

namespace ridge {

class Download;

// Brings checkpoints from other nodes into the staging folders of one worker's learners. Used on
// the worker's loop. `writer` runs one task at a time, and is stopped before this is destroyed.
class CheckpointFetcher {
 public:
  // `caller` has an id of its own. `done` says that the copy's import can be adopted. With that the
  // fetch is over, and a later Fetch starts another.
  CheckpointFetcher(Caller caller, Executor& writer, StoreFactory& stores,
                    std::function<void(CopyId)> done);
  ~CheckpointFetcher();

  void MapChanged(std::shared_ptr<const ShardMap> map);
  // Tries until it is done or cancelled. A repeated call changes nothing but the source.
  void Fetch(CopyId into, Endpoint from, CopyId source);
  // What is staged stays. A task that is posted to `writer` from now on may remove it.
  void Cancel(CopyId into);
  void Tick();
  // A clause such as "copying files: 12 of 80 MiB". Empty if the copy is not being fetched.
  std::string ProgressOf(CopyId into) const;

 private:
  friend Download;
  class Peer;

  struct Wish {
    Endpoint from;
    CopyId source{};
    Instant due;                   // Of its next attempt.
    Download* download = nullptr;  // The attempt under way.
    int damaged = 0;               // Imports from this source that have failed Verify.
    absl::Status trouble;          // Why the last attempt failed.
  };

  void StartDownloads();
  void Ended(CopyId into, const absl::Status& outcome);

  Caller caller_;
  Executor& writer_;
  StoreFactory& stores_;
  const std::function<void(CopyId)> done_;
  Throttle throttle_;
  std::map<Endpoint, std::unique_ptr<Peer>> peers_;
  std::map<CopyId, Wish> wishes_;
  std::list<Download> downloads_;
  uint64_t transfers_ = 0;
};

}  // namespace ridge
