#pragma once

#include <string>

#include "node/check/check_directory.h"
#include "node/store/rocks_store.h"
#include "tests/support/fake_disk.h"
#include "tests/support/sim_rows.h"

namespace ridge {

// What `ridge check` finds, or its refusal.
inline std::string Check(FakeDisk& disk, const std::string& path = "/data") {
  const absl::StatusOr<CheckScope> scope = FindScope(disk, path);
  if (!scope.ok()) return "refused: " + MessageOf(scope.status());
  CheckTranscript report;
  const auto open_stores = [&](const std::string& folder) {
    return MakeRocksStores(folder, {.env = disk.env(), .read_only = true});
  };
  const absl::Status status = RunCheck(disk, *scope, open_stores, report);
  return status.ok() ? report.text : "refused: " + MessageOf(status);
}

}  // namespace ridge
