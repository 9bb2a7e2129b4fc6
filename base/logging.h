#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace ridge {

enum class Severity { kInfo, kWarning, kError };

// Writes one line to standard error, with control characters escaped. Thread-safe.
void LogLine(Severity severity, std::string_view text);

// Drops lines below `least`.
void SetLogLevel(Severity least);

template <typename... Values>
void Log(Severity severity, fmt::format_string<Values...> format, Values&&... values) {
  LogLine(severity, fmt::format(format, std::forward<Values>(values)...));
}

[[noreturn]] void InvariantBroken(const char* condition, const char* file, int line);

// Stops the process, in every build, when an invariant does not hold.
#define RIDGE_CHECK(condition)                                                                  \
  (__builtin_expect(!(condition), 0) ? ::ridge::InvariantBroken(#condition, __FILE__, __LINE__) \
                                     : void())

}  // namespace ridge
