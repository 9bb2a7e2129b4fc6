#pragma once

// A place is a member of a sorted set. Its score interleaves the bits of its column and row on a
// grid over the map, so each cell of a coarser grid is one range of scores.

#include <array>
#include <cstdint>

namespace ridge {

// In degrees.
struct GeoPoint {
  double longitude = 0;
  double latitude = 0;
};

// A grid of level n cuts an axis into 2^n stripes. As in Redis, the very end of the axis has a
// stripe of its own, with the number 2^n.
struct GeoAxis {
  static constexpr int kFinestLevel = 26;

  double limit;  // It runs from -limit to limit.

  bool Contains(double degrees) const { return degrees >= -limit && degrees <= limit; }
  // Of the nearest place on the axis.
  uint64_t StripeOf(double degrees, int level) const;
  double StartOf(uint64_t stripe, int level) const;
};

inline constexpr GeoAxis kLongitudes{180};
inline constexpr GeoAxis kLatitudes{85.05112878};  // Where the Web Mercator map ends.

struct GeoCell {
  uint64_t column = 0;
  uint64_t row = 0;
  int level = 0;

  static GeoCell Of(GeoPoint point, int level);
  // The map wraps round in both directions.
  GeoCell Neighbour(int east, int north) const;
  double first_score() const;
  double end_score() const;

  bool operator==(const GeoCell&) const = default;
};

double ScoreOfPlace(GeoPoint point);
// The middle of its cell. Every score gives some place on the map.
GeoPoint PlaceOfScore(double score);
// The standard text, whose grid reaches the poles.
std::array<char, 11> GeohashText(GeoPoint point);

}  // namespace ridge
