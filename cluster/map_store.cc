#include "cluster/map_store.h"

#include "cluster/etcd/etcd_map_store.h"
#include "cluster/file_map_store.h"

namespace ridge {

// No error repeats the URL, which may hold a password by mistake.
absl::StatusOr<std::unique_ptr<MapStore>> OpenMapStore(const MapAccess& access, FileSystem& files) {
  const std::string_view url = access.url;
  if (IsEtcdUrl(url)) {
    RIDGE_ASSIGN_OR_RETURN(EtcdConfig config, ReadEtcdConfig(access, files));
    return MakeEtcdMapStore(std::move(config));
  }
  if (!url.starts_with(kFileScheme) || !url.substr(kFileScheme.size()).starts_with('/')) {
    return absl::InvalidArgumentError(
        "--map must be file:// and an absolute path, as in file:///some/folder, or "
        "etcd://host:port[,host:port]/name, or the same with etcds:// for TLS");
  }
  if (access != MapAccess{access.url}) {
    return absl::InvalidArgumentError(
        "--map-user, --map-password-file, --map-ca, --map-cert and --map-key are for a map in "
        "etcd; leave them out with a file:// map");
  }
  return MakeFileMapStore(files, std::string(url.substr(kFileScheme.size())));
}

}  // namespace ridge
