#pragma once

// A map as etcd holds it: the first line as it is, so that etcd can compare it, then the size of
// the rest as a little-endian u32, then the rest as one LZ4 block.

#include <string>
#include <string_view>

#include "base/status.h"

namespace ridge {

// Fails with ResourceExhausted above 64 MiB of text, or 8 MiB of value.
absl::StatusOr<std::string> PackMap(std::string_view text);
// `name` is for errors.
absl::StatusOr<std::string> UnpackMap(std::string_view value, std::string_view name);

}  // namespace ridge
