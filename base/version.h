#pragma once

#include <string_view>

namespace ridge {

// The release, such as "1.2.3".
std::string_view Version();

}  // namespace ridge
