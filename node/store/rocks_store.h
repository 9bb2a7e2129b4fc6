#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "node/store/store.h"

namespace rocksdb {
class Env;
}

namespace ridge {

struct RocksSettings {
  // About the most that all the stores take together. They take less while their data is small.
  size_t memory_bytes = size_t{16} << 20;
  // Outlives the factory. Null means the real disk.
  rocksdb::Env* env = nullptr;
  // Such stores never change a byte on disk: they merge nothing, cannot be created, and their
  // commits fail with FailedPrecondition. What they hold need not be durable.
  bool read_only = false;
  // How long the node goes without a commit before its stores are tidied. With none, stores use the
  // disk only in answer to commits.
  std::optional<Duration> tidy_after = std::chrono::seconds(1);
};

// One RocksDB per copy, in `directory`/COPY_ID. `directory` exists, and no other process changes
// it.
std::unique_ptr<StoreFactory> MakeRocksStores(std::string directory,
                                              const RocksSettings& settings = {});

}  // namespace ridge
