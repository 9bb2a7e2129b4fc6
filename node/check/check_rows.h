#pragma once

#include <absl/functional/function_ref.h>

#include "node/check/findings.h"
#include "node/store/store.h"

namespace ridge {

// Checks each row's shape and place, and that the counts, the deadline index and the pages agree
// with the records. Tells `progress` how many rows it has read, now and then. Returns the number of
// keys, or why the store cannot be read.
absl::StatusOr<uint64_t> CheckRows(Store& store, SlotRange slots, Findings& findings,
                                   absl::FunctionRef<void(uint64_t)> progress);

}  // namespace ridge
