#include "base/envelope.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/hash.h"

namespace ridge {
namespace {

std::string FirstLine(std::string_view kind, int version, std::string_view body) {
  return fmt::format("{} {} {:016x}\n", kind, version, Hash(body, version));
}

}  // namespace

std::string WrapInEnvelope(std::string_view kind, int version, std::string_view body) {
  return FirstLine(kind, version, body).append(body);
}

absl::StatusOr<std::string_view> OpenEnvelope(std::string_view kind, int version,
                                              std::string_view text, std::string_view name) {
  const size_t line_end = text.find('\n');
  const std::string_view line = text.substr(0, line_end == text.npos ? 0 : line_end + 1);
  const std::string_view body = text.substr(line.size());
  const std::string_view fields = line.substr(std::min(line.size(), kind.size() + 1));
  int found = 0;
  std::from_chars(fields.data(), fields.data() + fields.size(), found);
  if (line != FirstLine(kind, found, body)) {
    return absl::DataLossError(
        fmt::format("{} is damaged or is not a {} file; restore it from a backup", name, kind));
  }
  if (found > version) {
    return absl::FailedPreconditionError(
        fmt::format("{} has format version {}, but this program reads up to {}; use a newer ridge",
                    name, found, version));
  }
  return body;
}

}  // namespace ridge
