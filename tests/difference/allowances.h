#pragma once

// Each Allow function makes two replies equal in the respects in which they may differ.

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string_view>

#include "tests/difference/command.h"
#include "tests/difference/value.h"

namespace ridge::difference {

// The list of ways in which Ridge is known to differ from Valkey.
void AllowKnownDifferences(const Command& command, Value& expected, Value& actual);

// Lifetimes, idle times, and the deadlines and instants that come from them.
void AllowForClocks(const Command& command, int64_t clock_ms, Value& expected, Value& actual);

bool SameDouble(std::string_view a, std::string_view b);

// Visits the values at the same places in both, parents first, as far as their shapes agree.
void ForEachPair(Value& expected, Value& actual, absl::FunctionRef<void(Value&, Value&)> visit);
// Visits the values that follow the same name in both, at any depth.
void ForEachField(Value& expected, Value& actual,
                  absl::FunctionRef<void(std::string_view, Value&, Value&)> visit);

}  // namespace ridge::difference
