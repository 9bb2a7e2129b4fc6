#pragma once

#include <catch2/catch.hpp>
#include <string>
#include <utility>

#include "base/status.h"

namespace ridge {

// Fails the test, showing the error, unless the call succeeded. For the test's own thread.
inline void Must(const absl::Status& status) {
  if (!status.ok()) FAIL(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// The error message, which is empty after a success.
template <typename T>
std::string ErrorOf(const absl::StatusOr<T>& result) {
  return MessageOf(result.status());
}

}  // namespace ridge
