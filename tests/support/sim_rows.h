#pragma once

#include <map>
#include <string>

#include "node/check/check_rows.h"
#include "node/shard.h"
#include "node/store/cut_writer.h"
#include "node/store/rows.h"

namespace ridge {

// Keeps the findings of a check, a line for each.
struct CheckTranscript final : CheckReport {
  void Show(std::string_view finding) override { text.append(finding).append("\n"); }
  void Progress(std::string_view) override {}

  std::string text;
};

inline std::string FindingsAboutRows(Store& store, SlotRange slots = {}) {
  CheckTranscript report;
  Findings findings(report, "store");
  const absl::Status status = CheckRows(store, slots, findings, [](uint64_t) {}).status();
  return report.text + MessageOf(status);
}

// It has applied all that `primary` has executed, and is writing no cut.
inline bool IsLevelWith(Shard& copy, const Shard& primary) {
  return copy.uncommitted_bytes() == 0 && copy.unapplied_bytes() == 0 &&
         copy.committed() == primary.committed() && copy.keyspace().usage().frozen == 0;
}

// Cuts all that a copy has, and returns the rows that every other copy must have too. Its node does
// not run again.
inline absl::StatusOr<std::map<std::string, std::string>> RowsAfterLastCut(Shard& shard) {
  RIDGE_RETURN_IF_ERROR(WriteCut(shard.Freeze(), shard.store()));
  std::map<std::string, std::string> found;
  const auto cursor = shard.store().Read("\x7f");
  for (cursor->Seek(""); cursor->valid(); cursor->Next()) {
    const std::string_view key = cursor->key();
    const bool counts_none = key.front() == static_cast<char>(rows::Kind::kCount) &&
                             cursor->value() == std::string_view("\0\0", 2);
    if (key.size() > 1 ? !counts_none : key == rows::kOrderKey) found.emplace(key, cursor->value());
  }
  RIDGE_RETURN_IF_ERROR(cursor->status());
  return found;
}

}  // namespace ridge
