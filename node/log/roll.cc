#include "node/log/roll.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/envelope.h"

namespace ridge {
namespace {

constexpr std::string_view kKind = "ridge-roll";
constexpr int kVersion = 1;

std::string RollPath(const std::string& directory) { return directory + "/roll"; }

}  // namespace

std::string SegmentPath(const std::string& directory, uint64_t number) {
  return fmt::format("{}/{:012}.wal", directory, number);
}

std::string SparePath(const std::string& directory, uint64_t number) {
  return fmt::format("{}/{:012}.spare", directory, number);
}

absl::StatusOr<Roll> ReadRoll(FileSystem& files, const std::string& directory) {
  const std::string path = RollPath(directory);
  RIDGE_ASSIGN_OR_RETURN(const std::string text, files.Read(path));
  RIDGE_ASSIGN_OR_RETURN(const std::string_view body, OpenEnvelope(kKind, kVersion, text, path));
  std::istringstream words{std::string(body)};
  Roll roll;
  for (uint64_t number = 0; words >> number;) {
    Extent& extent = roll[number];
    std::string state;
    if (!(words >> state >> extent.end >> extent.file_bytes)) {
      return absl::DataLossError(fmt::format("{} is damaged; restore it from a backup", path));
    }
    extent.finished = state == "finished";
  }
  return roll;
}

absl::Status WriteRoll(FileSystem& files, const std::string& directory, const Roll& roll) {
  std::string body;
  for (const auto& [number, extent] : roll) {
    body += fmt::format("{} {} {} {}\n", number, extent.finished ? "finished" : "open", extent.end,
                        extent.file_bytes);
  }
  return ReplaceFile(files, RollPath(directory), WrapInEnvelope(kKind, kVersion, body));
}

absl::StatusOr<LogListing> ListLog(FileSystem& files, const std::string& directory) {
  RIDGE_ASSIGN_OR_RETURN(const std::vector<std::string> names, files.List(directory));
  LogListing listing;
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}", directory, name);
    uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    listing.highest_number = std::max(listing.highest_number, number);
    if (path == SegmentPath(directory, number)) listing.segments.push_back(number);
    if (path == SparePath(directory, number)) listing.spares.push_back(number);
    if (name.ends_with(".tmp")) listing.unfinished.push_back(path);
  }
  return listing;
}

}  // namespace ridge
