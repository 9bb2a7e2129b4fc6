#include "cli/machine_memory.h"

#include <uv.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace ridge {

// libuv 1.44 knows nothing of cgroup v2, nor of limits on a parent.
size_t UsableMemoryBytes(const std::filesystem::path& root) {
  size_t usable = uv_get_total_memory();
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "id:controllers:path", and v2 names no controller.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    for (const std::filesystem::path& part : std::filesystem::path(path)) {
      group /= part.relative_path();
      std::ifstream limit(group / (controllers.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (size_t bytes = 0; limit >> bytes) usable = std::min(usable, bytes);
    }
  }
  return usable;
}

}  // namespace ridge
