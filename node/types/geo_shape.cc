#include "node/types/geo_shape.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace ridge {
namespace {

double MetersAlongMeridian(GeoPoint from, GeoPoint to) {
  return kEarthRadiusMeters * std::abs(ToRadians(to.latitude) - ToRadians(from.latitude));
}

// Whether an odd number of edges lie due east of `point`.
bool Encloses(std::span<const GeoPoint> vertices, GeoPoint point) {
  size_t crossed = 0;
  GeoPoint previous = vertices.back();
  for (const GeoPoint& start : vertices) {
    const GeoPoint end = std::exchange(previous, start);
    if ((start.latitude > point.latitude) == (end.latitude > point.latitude)) continue;
    const double eastward = (end.longitude - start.longitude) * (point.latitude - start.latitude) /
                            (end.latitude - start.latitude);
    crossed += point.longitude < start.longitude + eastward;
  }
  return crossed % 2 == 1;
}

// How many degrees of longitude a circle or box reaches to either side.
double SidewaysReach(const GeoShape& shape, double farthest_latitude) {
  constexpr double kAllRound = 180;
  const double angle = std::min(shape.half_width / kEarthRadiusMeters, std::numbers::pi);
  if (shape.kind == GeoShape::Kind::kCircle) {
    if (farthest_latitude >= 90) return kAllRound;
    const double sine = std::sin(angle) / std::cos(ToRadians(shape.center.latitude));
    return ToDegrees(std::asin(std::min(sine, 1.0)));
  }
  const double sine =
      std::sin(angle / 2) / std::cos(ToRadians(std::min(farthest_latitude, kLatitudes.limit)));
  return sine >= 1 ? kAllRound : ToDegrees(2 * std::asin(sine));
}

}  // namespace

// By the haversine formula.
double MetersBetween(GeoPoint from, GeoPoint to) {
  const double across = std::sin((ToRadians(to.longitude) - ToRadians(from.longitude)) / 2);
  if (std::abs(across) <= 1e-15) return MetersAlongMeridian(from, to);
  const double start = ToRadians(from.latitude), end = ToRadians(to.latitude);
  const double along = std::sin((end - start) / 2);
  const double haversine = along * along + std::cos(start) * std::cos(end) * across * across;
  return 2 * kEarthRadiusMeters * std::asin(std::sqrt(std::min(haversine, 1.0)));
}

GeoShape GeoShape::Polygon(std::vector<GeoPoint> corners) {
  // The center is in the direction of the sum of the corners' unit vectors.
  double x = 0, y = 0, z = 0;
  for (const GeoPoint& corner : corners) {
    const double longitude = ToRadians(corner.longitude), latitude = ToRadians(corner.latitude);
    x += std::cos(latitude) * std::cos(longitude);
    y += std::cos(latitude) * std::sin(longitude);
    z += std::sin(latitude);
  }
  return {
      .kind = Kind::kPolygon,
      .center = {ToDegrees(std::atan2(y, x)), ToDegrees(std::atan2(z, std::sqrt(x * x + y * y)))},
      .vertices = std::move(corners)};
}

std::optional<double> GeoShape::MetersTo(GeoPoint point) const {
  if (kind == Kind::kPolygon && !Encloses(vertices, point)) return std::nullopt;
  if (kind == Kind::kBox &&
      (MetersAlongMeridian(point, center) > half_height ||
       MetersBetween(point, {center.longitude, point.latitude}) > half_width)) {
    return std::nullopt;
  }
  const double meters = MetersBetween(center, point);
  return kind == Kind::kCircle && meters > half_width ? std::nullopt : std::optional(meters);
}

GeoBounds GeoShape::Bounds() const {
  if (kind == Kind::kPolygon) {
    const auto [west, east] = std::ranges::minmax(vertices, {}, &GeoPoint::longitude);
    const auto [south, north] = std::ranges::minmax(vertices, {}, &GeoPoint::latitude);
    return {west.longitude, east.longitude, south.latitude, north.latitude};
  }
  const auto past_rounding = [](double degrees) { return degrees * (1 + 1e-6) + 1e-9; };
  const double up = past_rounding(ToDegrees(half_height / kEarthRadiusMeters));
  const double sideways = past_rounding(SidewaysReach(*this, std::abs(center.latitude) + up));
  return {center.longitude - sideways, center.longitude + sideways, center.latitude - up,
          center.latitude + up};
}

}  // namespace ridge
