#pragma once

// The names in a log directory, and its file "roll". The roll lists the segments that are needed
// and how much each holds, so that a missing or shortened one is noticed. A line is one of
//
//   NUMBER finished END 0
//   NUMBER open END FILE_BYTES

#include <map>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace ridge {

struct Extent {
  uint64_t end = 0;         // Good frames reach at least this far.
  uint64_t file_bytes = 0;  // The file is at least this long.
  bool finished = false;    // Whatever follows `end` is not part of the log.
};

using Roll = std::map<uint64_t, Extent>;

std::string SegmentPath(const std::string& directory, uint64_t number);
std::string SparePath(const std::string& directory, uint64_t number);

absl::StatusOr<Roll> ReadRoll(FileSystem& files, const std::string& directory);
absl::Status WriteRoll(FileSystem& files, const std::string& directory, const Roll& roll);

struct LogListing {
  // Adds the segments that `roll` lacks, as open ones. Such a one was about to be used or
  // discarded, and its replay does no harm.
  void Complete(Roll& roll) const {
    for (const uint64_t number : segments) roll.try_emplace(number);
  }

  std::vector<uint64_t> segments;
  std::vector<uint64_t> spares;
  std::vector<std::string> unfinished;  // Paths.
  uint64_t highest_number = 0;
};

absl::StatusOr<LogListing> ListLog(FileSystem& files, const std::string& directory);

}  // namespace ridge
