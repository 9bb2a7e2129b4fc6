#pragma once

#include <map>
#include <string>
#include <vector>

#include "node/store/store.h"

namespace ridge {

using Rows = std::map<std::string, std::string>;

inline absl::Status CommitRows(Store& store, const Rows& rows) {
  const auto writer = store.Write();
  for (const auto& [key, value] : rows) writer->Put(key, value);
  return writer->Commit();
}

inline absl::StatusOr<Rows> RowsUnder(Store::Cursor& cursor, std::string_view from = "") {
  Rows rows;
  for (cursor.Seek(from); cursor.valid(); cursor.Next()) rows.emplace(cursor.key(), cursor.value());
  RIDGE_RETURN_IF_ERROR(cursor.status());
  return rows;
}

inline absl::StatusOr<Rows> RowsNamed(Store& store, const std::vector<std::string>& keys) {
  const std::vector<std::string_view> views(keys.begin(), keys.end());
  Rows rows;
  RIDGE_RETURN_IF_ERROR(
      store.Get(views, [&](size_t at, std::string_view value) { rows[keys[at]] = value; }));
  return rows;
}

inline absl::StatusOr<Rows> AllRows(Store& store) { return RowsUnder(*store.Read("\xff")); }

}  // namespace ridge
