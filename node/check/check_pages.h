#pragma once

#include <string>

#include "node/keyspace/value.h"
#include "node/store/store.h"
#include "protocol/slot.h"

namespace ridge {

// Checks a key's well-formed value, with every page of its generation, and holds only one way down
// a tree at a time. Returns the first fault, worded to follow the key's name, or an empty string.
// Fails if the store cannot be read.
absl::StatusOr<std::string> FindFaultInPages(Store& store, Slot slot, int database,
                                             const Value& value);

}  // namespace ridge
