#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cluster/map_store.h"

namespace ridge {

// Where a map is in etcd, and how to get at it.
struct EtcdConfig {
  MapAccess access;
  bool tls = false;
  std::vector<std::string> endpoints;  // Each is "host:port".
  std::string key;
  std::string password;
};

bool IsEtcdUrl(std::string_view url);

// Checks the flags and reads the password. `access.url` is an etcd URL.
absl::StatusOr<EtcdConfig> ReadEtcdConfig(const MapAccess& access, FileSystem& files);

}  // namespace ridge
