#include "base/logging.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <string>

namespace ridge {
namespace {

spdlog::logger& Logger() {
  static const auto logger = [] {
    auto made = spdlog::stderr_logger_mt("ridge");
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ [%P] %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return *logger;
}

spdlog::level::level_enum LevelOf(Severity severity) {
  if (severity == Severity::kInfo) return spdlog::level::info;
  return severity == Severity::kWarning ? spdlog::level::warn : spdlog::level::err;
}

}  // namespace

void LogLine(Severity severity, std::string_view text) {
  std::string line;
  for (const unsigned char byte : text) {
    if (byte < ' ' || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += static_cast<char>(byte);
    }
  }
  Logger().log(LevelOf(severity), spdlog::string_view_t(line));
}

void SetLogLevel(Severity least) { Logger().set_level(LevelOf(least)); }

void InvariantBroken(const char* condition, const char* file, int line) {
  Log(Severity::kError, "invariant broken at {}:{}: {}", file, line, condition);
  std::abort();
}

}  // namespace ridge
