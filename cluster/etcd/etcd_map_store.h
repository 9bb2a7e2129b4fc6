#pragma once

#include <memory>

#include "cluster/etcd/etcd_config.h"

namespace ridge {

// A map in one etcd key, whose count of writes is the map's version. Every call is
// linearizable, and a read moves the map only if it has changed.
std::unique_ptr<MapStore> MakeEtcdMapStore(EtcdConfig config);

}  // namespace ridge
