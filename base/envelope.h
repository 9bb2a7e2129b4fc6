#pragma once

// Small text files start with the line "KIND VERSION CHECKSUM", so that damage and a newer format
// are told apart and refused. The checksum is the body's XXH3, seeded with the version, as 16 hex
// digits.

#include <string>
#include <string_view>

#include "base/status.h"

namespace ridge {

std::string WrapInEnvelope(std::string_view kind, int version, std::string_view body);

// Returns the body, a view into `text`. Fails with DataLoss on damage, and with FailedPrecondition
// on a version above `version`. `name` says in errors where the text came from.
absl::StatusOr<std::string_view> OpenEnvelope(std::string_view kind, int version,
                                              std::string_view text, std::string_view name);

}  // namespace ridge
