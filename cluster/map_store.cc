#include "cluster/map_store.h"

#include <fmt/core.h>

#include "cluster/file_map_store.h"

namespace ridge {

absl::StatusOr<std::unique_ptr<MapStore>> OpenMapStore(const MapAccess& access, FileSystem& files) {
  const std::string_view url = access.url;
  if (!url.starts_with(kFileScheme) || !url.substr(kFileScheme.size()).starts_with('/')) {
    return absl::InvalidArgumentError(fmt::format(
        "--map {} is not supported; use file:// and an absolute path, as in file:///some/folder",
        url));
  }
  return MakeFileMapStore(files, std::string(url.substr(kFileScheme.size())));
}

}  // namespace ridge
