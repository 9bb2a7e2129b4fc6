#pragma once

#include <cstdint>
#include <optional>

#include "node/keyspace/tree_page.h"
#include "node/keyspace/value.h"

namespace ridge {

// The meta of a hash that has fields with deadlines. The deadline of its record is then only when
// to look at it next: no later than its key's or any field's. So one index serves both.
struct FieldDeadlines {
  UnixMs key_deadline = kNoDeadline;
  uint64_t fields = 0;

  static std::optional<FieldDeadlines> Of(const Value& value) {
    if (value.deadline == kNoDeadline || value.type != ValueType::kHash) return std::nullopt;
    const std::string_view meta = TreePage(value.bytes).head().meta;
    if (meta.size() != sizeof(FieldDeadlines)) return std::nullopt;
    return LoadFixed<FieldDeadlines>(meta.data());
  }
};

inline UnixMs KeyDeadlineOf(const Value& value) {
  const std::optional<FieldDeadlines> fields = FieldDeadlines::Of(value);
  return fields ? fields->key_deadline : value.deadline;
}

}  // namespace ridge
