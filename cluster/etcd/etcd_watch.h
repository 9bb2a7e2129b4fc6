#pragma once

#include <memory>

#include "base/loop.h"

namespace ridge {

struct EtcdCluster;

// MapStore::Watch for the cluster's key. It reports no failure: the store's own calls do.
std::unique_ptr<Subscription> WatchEtcd(std::shared_ptr<EtcdCluster> cluster, Task on_change);

}  // namespace ridge
