#pragma once

#include <absl/functional/function_ref.h>

#include <string_view>

#include "node/types/geo_shape.h"
#include "node/types/sorted_set.h"

namespace ridge {

// Visits the places inside `shape`, with their distance from its center, until `visit` returns
// false. It reads only the few cells that cover the shape, and those in the order that Redis does,
// which shows in every result that is not sorted.
using PlaceVisit = absl::FunctionRef<bool(std::string_view member, double score, double meters)>;
void ForEachPlaceIn(SortedSet& places, const GeoShape& shape, PlaceVisit visit);

}  // namespace ridge
