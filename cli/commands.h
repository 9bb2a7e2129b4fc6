#pragma once

// The sub-commands of `ridge`. Each returns when the process should end.

#include "base/status.h"
#include "cli/options.h"

namespace ridge {

absl::Status Run(const NodeOptions& options);
absl::Status Run(const ProxyOptions& options);
absl::Status Run(const LocalOptions& options);
absl::Status Run(const CheckOptions& options);

}  // namespace ridge
