#pragma once

#include "tests/difference/command.h"

namespace ridge::difference {

// If the command has several keys, puts kTag before each that lacks it. It does not ask the command
// table where the keys are, since that is under test.
void KeepInOneSlot(Command& command);

}  // namespace ridge::difference
