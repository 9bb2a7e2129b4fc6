#pragma once

#include <rocksdb/options.h>

#include <atomic>
#include <memory>

#include "node/store/rocks_cache.h"
#include "node/store/rocks_options.h"
#include "node/store/rocks_pins.h"
#include "node/store/rocks_store.h"
#include "node/store/rocks_tables.h"

namespace ridge {

// What a node's stores have in common. Only node/store/ includes this.
struct RocksShared {
  explicit RocksShared(const RocksSettings& chosen)
      : settings(chosen),
        env(chosen.env != nullptr ? *chosen.env : *rocksdb::Env::Default()),
        cache(std::make_shared<RocksCache>(CacheBytes(chosen.memory_bytes))),
        options(SharedRocksOptions(env, chosen.memory_bytes, MakeTableFactory(cache))) {}

  const RocksSettings settings;
  rocksdb::Env& env;
  const std::shared_ptr<RocksCache> cache;
  const rocksdb::Options options;
  mutable std::atomic<Instant> log_quiet_until;
  mutable RocksPins pins;
  std::atomic<bool> interrupted = false;
};

}  // namespace ridge
