#include "node/check/check_deadlines.h"

#include "node/store/rows.h"

namespace ridge {

absl::Status NameWrongDeadlines(Store& store, Slot slot, int database, Findings& findings) {
  const auto walk = [&](rows::Kind kind, auto visit) -> absl::Status {
    const auto cursor = store.Read(rows::Prefix(kind, slot, database + 1));
    for (cursor->Seek(rows::Prefix(kind, slot, database)); cursor->valid(); cursor->Next()) {
      RIDGE_RETURN_IF_ERROR(visit(rows::KeyParts(cursor->key()).rest, cursor->value()));
    }
    return cursor->status();
  };
  const auto get = [&](std::string_view row, auto found) {
    return store.Get({&row, 1}, [&](size_t, std::string_view value) { found(value); });
  };

  const auto find_in_index = [&](Decoder name, std::string_view row) -> absl::Status {
    const std::optional<Value> value = rows::ReadValue(row);
    if (!value || value->deadline == kNoDeadline) return absl::OkStatus();
    bool indexed = false;
    RIDGE_RETURN_IF_ERROR(get(rows::DeadlineKey(slot, database, value->deadline, name.rest()),
                              [&](std::string_view) { indexed = true; }));
    if (!indexed) {
      findings.Add("key {} in database {} has the deadline {}, which the index lacks",
                   Quoted(name.rest()), database, value->deadline);
    }
    return absl::OkStatus();
  };
  const auto find_record = [&](Decoder name, std::string_view) -> absl::Status {
    const auto deadline = static_cast<UnixMs>(be64toh(name.Fixed<uint64_t>()));
    bool matches = false;
    RIDGE_RETURN_IF_ERROR(get(rows::RecordKey(slot, database, name.rest()), [&](auto row) {
      const std::optional<Value> value = rows::ReadValue(row);
      matches = value && value->deadline == deadline;
    }));
    if (name.ok() && !matches) {
      findings.Add("the index gives key {} in database {} the deadline {}, which it does not have",
                   Quoted(name.rest()), database, deadline);
    }
    return absl::OkStatus();
  };
  RIDGE_RETURN_IF_ERROR(walk(rows::Kind::kRecord, find_in_index));
  return walk(rows::Kind::kDeadline, find_record);
}

}  // namespace ridge
