#pragma once

#include <optional>

#include "tests/difference/comparison.h"

namespace ridge::difference {

// Compares all that the episodes' databases hold. It may add keys of its own.
std::optional<Difference> CompareContents(Comparison& comparison);

}  // namespace ridge::difference
