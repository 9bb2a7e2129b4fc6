#include "base/version.h"

namespace ridge {

std::string_view Version() { return RIDGE_VERSION; }

}  // namespace ridge
