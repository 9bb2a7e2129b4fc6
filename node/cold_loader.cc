#include "node/cold_loader.h"

#include <atomic>
#include <memory>
#include <utility>

namespace ridge {
namespace {

constexpr size_t kEnoughKeys = 256;

}  // namespace

void ColdLoader::Load(uint64_t waiter, ColdLoad load) {
  if (keys_in_flight_ < kEnoughKeys || !load.can_be_shared())
    return Start({waiter}, std::move(load));
  gathered_.Absorb(std::move(load));
  gathered_waiters_.push_back(waiter);
}

void ColdLoader::StartGathered() {
  if (!gathered_.empty()) Start(std::exchange(gathered_waiters_, {}), std::exchange(gathered_, {}));
}

void ColdLoader::Start(std::vector<uint64_t> waiters, ColdLoad load) {
  struct Shared {
    std::vector<uint64_t> waiters;
    ColdLoad load;
    std::atomic<size_t> shares_left;
  };
  keys_in_flight_ += load.keys_wanted();
  const size_t shares = load.shares();
  // A command runs again after each load, so those of a large one grow.
  const size_t bytes = std::max(context_.transit_share() / 4, load.found_bytes() / 2);
  const auto shared = std::make_shared<Shared>(std::move(waiters), std::move(load), shares);
  const auto room = static_cast<int64_t>(bytes / shares + 1);
  for (size_t share = 0; share < shares; ++share) {
    context_.load_threads.Post([this, shared, share, room] {
      shared->load.Read(share, room);
      if (--shared->shares_left > 0) return;
      context_.loop.Post([this, shared] {
        // Its shares in shards end here, and not on whichever thread lets go of `shared` last.
        ColdLoad loaded = std::move(shared->load);
        keys_in_flight_ -= loaded.keys_wanted();
        for (const uint64_t waiter : shared->waiters) done_(waiter, loaded);
        if (keys_in_flight_ < kEnoughKeys) StartGathered();
      });
    });
  }
}

}  // namespace ridge
