#pragma once

// Shapes on a spherical Earth. Lengths are in meters. The order of the arithmetic decides the last
// digits of a distance, which clients compare with Redis'.

#include <numbers>
#include <optional>
#include <vector>

#include "node/types/geohash.h"

namespace ridge {

inline constexpr double kEarthRadiusMeters = 6372797.560856;

constexpr double ToRadians(double degrees) { return degrees * (std::numbers::pi / 180); }
constexpr double ToDegrees(double radians) { return radians / (std::numbers::pi / 180); }

double MetersBetween(GeoPoint from, GeoPoint to);

// In degrees. They may run past the ends of the map.
struct GeoBounds {
  double west = 0;
  double east = 0;
  double south = 0;
  double north = 0;
};

struct GeoShape {
  enum class Kind : uint8_t { kCircle, kBox, kPolygon };

  // Its edges are straight on a flat map, and so do not cross the date line.
  static GeoShape Polygon(std::vector<GeoPoint> corners);

  // From the center, if `point` is inside.
  std::optional<double> MetersTo(GeoPoint point) const;
  // All that is inside lies within these.
  GeoBounds Bounds() const;

  Kind kind = Kind::kCircle;
  GeoPoint center;
  // Of a box, whose width is taken at the latitude of each place. For a circle both are its radius.
  double half_width = 0;
  double half_height = 0;
  std::vector<GeoPoint> vertices;
};

}  // namespace ridge
