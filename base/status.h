#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <string>

namespace ridge {

inline std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

}  // namespace ridge

#define RIDGE_RETURN_IF_ERROR(expression)                                   \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

#define RIDGE_PASTE_INNER(a, b) a##b
#define RIDGE_PASTE(a, b) RIDGE_PASTE_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define RIDGE_ASSIGN_OR_RETURN(target, expression)                                          \
  auto RIDGE_PASTE(result_, __LINE__) = (expression);                                       \
  if (!RIDGE_PASTE(result_, __LINE__).ok()) return RIDGE_PASTE(result_, __LINE__).status(); \
  target = *std::move(RIDGE_PASTE(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
