#pragma once

#include <atomic>
#include <catch2/catch.hpp>

#include "cluster/etcd/etcd_client.h"
#include "tests/cluster/sample_maps.h"
#include "tests/support/etcd_server.h"
#include "tests/support/status_checks.h"

namespace ridge {

inline std::unique_ptr<MapStore> Open(const MapAccess& access) {
  return Must(OpenMapStore(access, SystemFiles()));
}

inline ShardMap WriteVersions(MapStore& store, int count, ShardMap map = SampleMap()) {
  for (int i = 0; i < count; ++i) {
    ++map.next_id;
    map.version = Must(store.CompareAndSwap(map));
  }
  return map;
}

// What an operator does to etcd.
inline Json Administer(const MapAccess& access, std::string_view method, const Json& request) {
  EtcdClient client(std::make_shared<EtcdCluster>(Must(ReadEtcdConfig(access, SystemFiles()))));
  return Must(client.Call(method, request));
}

inline std::string TestKey() { return ToBase64("/ridge/test/map"); }

// Reads the map when the watch says so, and at no other time.
class Follower {
 public:
  explicit Follower(const MapAccess& access) : store_(Open(access)) {
    watch_ = store_->Watch([this] { told_ = true; });
    REQUIRE(Eventually([&] { return told_.exchange(false); }));
  }

  bool Reaches(const ShardMap& map) {
    return Eventually([&] {
      if (!told_.exchange(false)) return false;
      const auto newest = store_->ReadNewer(0);
      if (!newest.ok()) told_ = true;
      return newest.ok() && *newest == map;
    });
  }

 private:
  const std::unique_ptr<MapStore> store_;
  std::atomic<bool> told_ = false;
  std::unique_ptr<Subscription> watch_;
};

}  // namespace ridge
