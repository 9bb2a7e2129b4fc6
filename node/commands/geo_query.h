#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "node/commands/call.h"
#include "node/types/geo_shape.h"
#include "node/types/sorted_set.h"

namespace ridge {

// What any of the searches for places asks.
struct GeoQuery {
  enum class Form : uint8_t { kRadius, kRadiusByMember, kSearch, kSearchStore };

  // Each place in the covering cells is tested against every edge.
  static constexpr int64_t kMaxVertices = 10'000;

  // Gives nothing after answering with an error. A center may be one of `places`.
  static std::optional<GeoQuery> Read(Call& call, Form form, SortedSet& places);

  GeoShape shape;
  double meters_per_unit = 1;
  std::optional<Order> order;  // By distance.
  uint64_t count = UINT64_MAX;
  bool any = false;  // The first `count` that are found will do.

  bool with_distance = false;
  bool with_hash = false;
  bool with_point = false;
  int details() const { return with_distance + with_hash + with_point; }

  std::optional<std::string_view> destination;
  bool stores_distance = false;
};

}  // namespace ridge
