#pragma once

// What a server needs from the operating system as a process.

#include <string>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/status.h"

namespace ridge {

// Called before any thread starts. From then on SIGTERM and SIGINT wait for StopRequested.
void PrepareProcess();

// For a node that shares its cores with others; called before any thread starts. Its threads then
// wait their turn when they wake, which gives the running one larger batches and fewer switches.
void AvoidPreempting();

// Waits up to `wait` for SIGTERM or SIGINT.
bool StopRequested(Duration wait);

// Creates `directory` if need be, and keeps other processes out of it until the result is closed.
absl::StatusOr<Descriptor> LockDirectory(const std::string& directory);

}  // namespace ridge
