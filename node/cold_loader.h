#pragma once

#include <functional>
#include <vector>

#include "node/cold_load.h"
#include "node/worker_context.h"

namespace ridge {

// Has one worker's loads read on the load threads. While those have enough to do, it gathers
// further loads into one, since a store reads many keys at a lower cost each.
class ColdLoader {
 public:
  using Done = std::function<void(uint64_t waiter, ColdLoad&)>;

  // `done` is called on the worker, with a load that may serve other waiters too.
  ColdLoader(const WorkerContext& context, Done done) : context_(context), done_(std::move(done)) {}

  void Load(uint64_t waiter, ColdLoad load);
  // Called every tick, so that one slow store does not hold up the loads of others.
  void StartGathered();

 private:
  void Start(std::vector<uint64_t> waiters, ColdLoad load);

  const WorkerContext& context_;
  const Done done_;
  size_t keys_in_flight_ = 0;
  ColdLoad gathered_;
  std::vector<uint64_t> gathered_waiters_;
};

}  // namespace ridge
