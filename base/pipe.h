#pragma once

#include <memory>
#include <utility>

#include "base/loop.h"
#include "base/stream.h"

namespace ridge {

// The two ends of a stream inside this process, for loops that may be the same one. Each end is
// started, used and destroyed on its own loop. A write hands over its buffer, which counts as
// backlog until the reader takes it.
std::pair<std::unique_ptr<Stream>, std::unique_ptr<Stream>> MakePipe(Loop& first, Loop& second);

}  // namespace ridge
