#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <string_view>
#include <vector>

#include "node/keyspace/attempt.h"
#include "node/keyspace/sweeper.h"
#include "node/store/store.h"
#include "tests/support/fake_disk.h"

namespace ridge {

// A keyspace over a real store on a fake disk, with no log and no threads.
class BackedKeyspace {
 public:
  // A cut takes time for each slot.
  explicit BackedKeyspace(SlotRange slots = {});

  Keyspace& keyspace() { return keyspace_; }
  // Made when it is first needed.
  Store& store();

  // Runs `command` until nothing that it needs is cold, and commits it. Each load follows a sweep
  // down to `cache_bytes`. Returns the size of its effects.
  size_t Run(UnixMs now, absl::FunctionRef<void(Attempt&)> command);
  // Cuts, and sweeps down to `cache_bytes`.
  void Settle();
  // Keys and pages read from the store so far.
  size_t loaded() const { return loaded_; }

  size_t cache_bytes = SIZE_MAX;

  // A load reads at least one key or page, and stops at this size.
  int64_t load_bytes = 1;
  bool cuts_before_loads = false;
  // Applies each entry that Run commits.
  BackedKeyspace* backup = nullptr;

 private:
  void Load(std::vector<ColdKey> cold, bool pinned);
  void Apply(UnixMs time, std::string_view effects);

  FakeDisk disk_;
  std::unique_ptr<StoreFactory> stores_;
  std::unique_ptr<Store> store_;
  Keyspace keyspace_;
  Sweeper sweeper_{{&keyspace_}};
  Attempt attempt_;
  size_t loaded_ = 0;
};

}  // namespace ridge
