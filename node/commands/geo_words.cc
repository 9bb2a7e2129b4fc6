#include "node/commands/geo_words.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace ridge {

GeoPoint GeoArgReader::Point() {
  const GeoPoint point{Double(), Double()};
  if (kLongitudes.Contains(point.longitude) && kLatitudes.Contains(point.latitude)) return point;
  FailWith(fmt::format("ERR invalid longitude,latitude pair {:f},{:f}", point.longitude,
                       point.latitude));
  return {};
}

double GeoArgReader::MetersPerUnit() {
  if (Accept("km")) return 1000;
  if (Accept("ft")) return 0.3048;
  if (Accept("mi")) return 1609.34;
  if (!Accept("m")) Fail("ERR unsupported unit provided. please use M, KM, FT, MI");
  return 1;
}

void GeoArgReader::FailWith(std::string error) {
  if (ok()) Fail(error_text_ = std::move(error));
}

void ReplyWithPoint(ReplyWriter& reply, GeoPoint point) {
  reply.Array(2);
  reply.LongDouble(point.longitude);
  reply.LongDouble(point.latitude);
}

void ReplyWithDistance(ReplyWriter& reply, double distance) {
  constexpr int64_t kScale = 10'000;
  const int64_t scaled = std::llrint(distance * kScale);
  reply.Bulk(fmt::format("{}.{:04}", scaled / kScale, scaled % kScale));
}

}  // namespace ridge
