#pragma once

#include <cstddef>
#include <filesystem>

namespace ridge {

// The machine's memory, or the lowest limit of this process's cgroup and those above it. `root`
// holds proc/ and sys/.
size_t UsableMemoryBytes(const std::filesystem::path& root = "/");

}  // namespace ridge
