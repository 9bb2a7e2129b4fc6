#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/logging.h"
#include "base/loop.h"

namespace ridge::chaos {

// Until the result is destroyed, the process's log goes to `take` alone.
std::unique_ptr<Subscription> TapLog(std::function<void(bool is_error, std::string_view)> take);

}  // namespace ridge::chaos
