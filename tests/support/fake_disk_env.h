#pragma once

#include <memory>

#include "tests/support/fake_disk.h"

namespace ridge {

// Files come from `disk`; threads and clock are the real ones.
std::unique_ptr<rocksdb::Env> MakeFakeDiskEnv(FakeDisk& disk);

}  // namespace ridge
