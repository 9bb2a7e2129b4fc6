#pragma once

#include <memory>
#include <string>

#include "node/store/store.h"

namespace rocksdb {
class Env;
}

namespace ridge {

// One RocksDB per copy, in `directory`/COPY_ID. `directory` exists. `env` outlives the factory;
// null means the real disk.
std::unique_ptr<StoreFactory> MakeRocksStores(std::string directory, rocksdb::Env* env = nullptr);

}  // namespace ridge
