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
    case ValueType::kNone:
      break;
  }
  return "none";
}

}  // namespace ridge
