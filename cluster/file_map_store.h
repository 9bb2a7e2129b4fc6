#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cluster/map_store.h"

namespace ridge {

inline constexpr std::string_view kFileScheme = "file://";

// A map shared by the processes of one machine. Version N is the file `directory`/map-N, and
// creating that name with a hard link is the compare-and-swap, so a paused process holds no lock.
// Names are never removed, or such a process could win a freed one; old versions are emptied.
//
// The first write creates `directory`, and a missing one holds no map. `files` outlives the store.
// Only the real disk can be watched.
std::unique_ptr<MapStore> MakeFileMapStore(FileSystem& files, std::string directory);

}  // namespace ridge
