#pragma once

#include <string_view>

#include "node/keyspace/value.h"

namespace ridge {

// As TYPE answers it.
constexpr std::string_view TypeName(ValueType type) {
  switch (type) {
    case ValueType::kString:
    case ValueType::kLongString:
      return "string";
    case ValueType::kHash:
      return "hash";
    case ValueType::kList:
      return "list";
    case ValueType::kSet:
      return "set";
    case ValueType::kSortedSet:
      return "zset";
    case ValueType::kStream:
      return "stream";
    case ValueType::kNone:
      break;
  }
  return "none";
}

}  // namespace ridge
