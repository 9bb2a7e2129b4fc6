#pragma once

#include "node/check/findings.h"
#include "node/store/store.h"

namespace ridge {

// Names the keys of one slot and database on which the deadline index and the records disagree. It
// looks each one up, so it is for where they are known to.
absl::Status NameWrongDeadlines(Store& store, Slot slot, int database, Findings& findings);

}  // namespace ridge
