#pragma once

#include <memory>
#include <string>

#include "base/loop.h"

namespace ridge {

// Calls `on_change` from a thread of its own: at the start, when a name that begins with `prefix`
// appears in `directory`, and when that directory, which need not exist, comes or goes. If the
// system has no watch to spare, it logs that and returns null.
std::unique_ptr<Subscription> WatchDirectory(const std::string& directory, std::string prefix,
                                             Task on_change);

}  // namespace ridge
